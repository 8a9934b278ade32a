#pragma once

#include <symshape/symshape.h>

#include <cassert>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace symshape::lite {

struct Error {
  symshape_status status = SYMSHAPE_OK;
  std::string message;
};

/// Success, or an error. Copies are cheap.
class [[nodiscard]] Status {
 public:
  Status() = default;
  /// What a call of the C API has just returned.
  Status(symshape_status status) {
    if (status != SYMSHAPE_OK)
      error_ = std::make_shared<Error>(Error{status, symshape_last_error()});
  }

  bool ok() const { return error_ == nullptr; }
  Error error() const { return ok() ? Error() : *error_; }

 private:
  std::shared_ptr<const Error> error_;
};

/// A value, or an error. It does not convert to `bool`, which a `Result<bool>` would make a trap.
template <class T>
class [[nodiscard]] Result : public Status {
 public:
  /// `value` is dropped unless `status` is success.
  Result(Status status, T value) : Status(std::move(status)) {
    if (ok()) value_.emplace(std::move(value));
  }

  /// Only if `ok`.
  const T& value() const& {
    assert(ok());
    return *value_;
  }
  T value() && {
    assert(ok());
    return *std::move(value_);
  }
  T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }

 private:
  std::optional<T> value_;
};

namespace detail {

template <class Handle, void (*Free)(Handle*)>
struct Freeing {
  void operator()(Handle* handle) const { Free(handle); }
};
template <class Handle, void (*Free)(Handle*)>
using Owned = std::unique_ptr<Handle, Freeing<Handle, Free>>;

/// Runs `call` on the place for its result, unless `before` has failed.
template <class T, class Call>
Result<T> attempt(Status before, Call call) {
  T value{};
  if (before.ok()) before = call(&value);
  return {std::move(before), std::move(value)};
}

template <class Call>
Result<std::string> attempt_text(Status before, Call call) {
  char* raw = nullptr;
  if (before.ok()) before = call(&raw);
  const Owned<char, symshape_text_free> text(raw);
  return {std::move(before), raw != nullptr ? raw : ""};
}

}  // namespace detail
}  // namespace symshape::lite
