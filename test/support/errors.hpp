#pragma once

#include <string>
#include <symshape/error.hpp>

namespace symshape::test {

/// What `action` throws, as `kind: message`, or `no error`.
template <class Action>
std::string error_of(Action&& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(name(error.kind())) + ": " + error.what();
  }
  return "no error";
}

/// The name of the kind of error that `action` throws, or `no error`.
template <class Action>
std::string error_kind_of(Action&& action) {
  const std::string text = error_of(action);
  return text.substr(0, text.find(':'));
}

}  // namespace symshape::test
