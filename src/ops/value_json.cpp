#include "ops/value_json.hpp"

#include <limits>

#include "tensor/tensor_json.hpp"

namespace symshape::detail {

double read_real(io::Json value) {
  if (value.is_object()) value = value.at("float");
  if (!value.is_string()) return value.as_double();
  const std::string_view text = value.as_string();
  if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (text != "inf" && text != "-inf") return value.as_double();
  return (text == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

std::optional<Value> read_tagged_constant(io::Json member) {
  const std::string_view tag = member.key();
  if (tag == "float") return Value(read_real(member));
  if (tag == "complex") {
    return Value(Complex{read_real(member.at(std::size_t{0})), read_real(member.at(1))});
  }
  if (tag == "dtype") return Value(read_name(member, parse_dtype, tag));
  if (tag == "device") return Value(read_name(member, parse_device, tag));
  if (tag == "layout") return Value(read_name(member, parse_tensor_kind, tag));
  if (tag == "memory_format") return Value(read_name(member, parse_memory_format, "memory format"));
  return std::nullopt;
}

}  // namespace symshape::detail
