#include <algorithm>
#include <array>
#include <symshape/contents.hpp>
#include <symshape/graph/parts.hpp>

namespace symshape {
namespace {

class OpaqueConstant final : public HostConstant {
 public:
  explicit OpaqueConstant(std::string name) : name_(std::move(name)) {}
  std::string name() const override { return name_; }

 private:
  std::string name_;
};

Formulas formulas_of(const Dims& dims) {
  Formulas formulas;
  formulas.reserve(dims.size());
  for (const SymInt entry : dims) formulas.push_back(Formula::of(entry));
  return formulas;
}

}  // namespace

Formula::Formula(std::string_view text) : text_(std::make_shared<const std::string>(text)) {}

Formula Formula::of(const Value& number) {
  if (number.is_none()) return unknown();
  if (number.kind() == Value::Kind::integer && number.as_int().is_concrete()) {
    return *number.as_int().concrete();
  }
  return number.str();
}

Formula Formula::unknown() {
  static const Formula kUnknown("");
  return kUnknown;
}

std::string Formula::str() const {
  return !text_ ? std::to_string(number_) : is_unknown() ? "?" : *text_;
}

ValueType ValueType::of(const Value& value) {
  if (!value.is_tensor()) return {.contents = {Formula::of(value)}};
  const Tensor& tensor = value.as_tensor();
  ValueType type{.dtype = tensor.dtype(),
                 .sizes = formulas_of(tensor.sizes()),
                 .strides = formulas_of(tensor.strides()),
                 .offset = Formula::of(tensor.storage_offset()),
                 .device = tensor.device(),
                 .kind = tensor.kind(),
                 .requires_grad = tensor.requires_grad(),
                 .strides_promised = tensor.layout().promised};
  for (const Value& element : symshape::contents(tensor).value_or(Values())) {
    type.contents.push_back(Formula::of(element));
  }
  return type;
}

Operand Operand::of_list(std::vector<Operand> items) {
  const auto is_constant = [](const Operand& item) { return item.kind == Kind::constant; };
  if (!std::all_of(items.begin(), items.end(), is_constant)) {
    return {.kind = Kind::list, .items = std::move(items)};
  }
  Values constants;
  constants.reserve(items.size());
  for (Operand& item : items) constants.push_back(std::move(item.constant));
  return {.constant = std::move(constants)};
}

Operand Operand::of_opaque(std::string name) {
  return {.kind = Kind::host, .host = std::make_shared<OpaqueConstant>(std::move(name))};
}

std::string_view name(Role role) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"user", "weight", "mutation", "gradient", "token"});
  return kNames.at(static_cast<std::size_t>(role));
}

}  // namespace symshape
