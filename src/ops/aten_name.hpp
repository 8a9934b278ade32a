#pragma once

#include <string_view>
#include <symshape/operator.hpp>

namespace symshape::detail {

/// The `transpose` of `aten.transpose.int`; empty for an operator that is not ATen's.
inline std::string_view aten_name(const Operator& op) {
  constexpr std::string_view kSpace = "aten.";
  std::string_view name = op.name();
  if (!name.starts_with(kSpace)) return {};
  name.remove_prefix(kSpace.size());
  return name.substr(0, name.find('.'));
}

/// `aten_name` without the `_` of an in-place form.
inline std::string_view aten_stem(const Operator& op) {
  std::string_view name = aten_name(op);
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

}  // namespace symshape::detail
