#include "import/onnx/dimensions.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/python_text.hpp"
#include "graph/mentions.hpp"

namespace symshape::onnx {
namespace {

constexpr std::size_t kMaxExpression = 4096;

bool is_word(std::string_view text) {
  return std::all_of(text.begin(), text.end(), detail::is_name_character);
}

/// The expressions' own words, which a symbol may not hide.
bool is_reserved(std::string_view name) {
  constexpr std::array kWords = {"abs", "bool", "float", "int", "math", "max", "min", "round"};
  return !detail::is_python_name(name) ||
         std::find(kWords.begin(), kWords.end(), name) != kWords.end();
}

/// The names of the values that are, but for their layout, joined to others or taken as the past of
/// an attention. Such a cache starts empty.
class Caches {
 public:
  explicit Caches(const GraphProto& graph) { add(graph); }
  bool has(std::string_view name) const { return names_.contains(name); }

 private:
  void add(const GraphProto& graph) {
    constexpr std::array kPassing = {"Identity", "Cast",    "Transpose", "Gather",
                                     "Split",    "Squeeze", "Unsqueeze"};
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      for (const AttributeProto& attribute : node->attributes) {
        if (attribute.graph) add(*attribute.graph);
      }
      // Queries, keys and values come first. A function may do anything with its further inputs.
      std::size_t first = node->inputs.size();
      if (node->op_type.ends_with("Attention")) first = 3;
      if (!node->domain.starts_with("ai.onnx") && node->domain != "com.microsoft") first = 1;
      if (node->op_type == "Concat") first = 0;
      for (std::size_t i = first; i < node->inputs.size(); ++i)
        names_.emplace(node->inputs[i], true);
      if (!node->inputs.empty() &&
          std::find(kPassing.begin(), kPassing.end(), node->op_type) != kPassing.end() &&
          std::any_of(node->outputs.begin(), node->outputs.end(),
                      [&](std::string_view name) { return has(name); })) {
        names_.emplace(node->inputs[0], true);
      }
    }
  }

  NameMap<bool> names_;
};

bool is_plain_tensor(const TypeProto& type) {
  return type.shape && !type.is_sequence && !type.is_optional;
}

}  // namespace

Dimensions::Dimensions(const GraphProto& graph, const std::vector<const ValueInfoProto*>& inputs) {
  // Names come first, so that an expression may use one of a later input.
  for (const ValueInfoProto* input : inputs) {
    for (std::int64_t axis = 0;
         is_plain_tensor(input->type) && axis < std::ssize(*input->type.shape); ++axis) {
      const std::string_view param = (*input->type.shape)[axis].param;
      if (!is_placeholder(param) && is_word(param)) input_size(*input, axis);
    }
  }
  for (const ValueInfoProto* input : inputs) input_types.push_back(input_type(*input));

  const Caches caches(graph);
  std::set<std::string_view> never_empty;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (caches.has(inputs[i]->name)) continue;
    for (const Formula& size : input_types[i].sizes) never_empty.insert(size.text());
  }
  for (GraphSymbol& symbol : symbols) symbol.bounds.min = never_empty.contains(symbol.name) ? 1 : 0;
}

Dimensions::~Dimensions() = default;

std::string Dimensions::new_name(std::string_view wanted) {
  constexpr std::size_t kLongest = 100;
  std::string name;
  for (const char letter : wanted.substr(0, kLongest)) {
    const bool stays = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
    if (stays || !name.ends_with('_')) name += stays ? letter : '_';
  }
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "d");
  if (is_reserved(name)) name += '_';
  while (!names_.insert(name).second) name += "_" + std::to_string(names_.size());
  return name;
}

Formula Dimensions::new_symbol(std::string_view wanted, Source source) {
  return symbols.emplace_back(GraphSymbol{.name = new_name(wanted), .source = std::move(source)})
      .name;
}

std::optional<Formula> Dimensions::as_expression(std::string_view param) {
  if (param.size() > kMaxExpression || graph::symbols_in(param).empty()) return std::nullopt;
  if (!parser_) parser_ = std::make_unique<ShapeEnv>(EnvOptions{.use_smt = false});
  for (; declared_ < symbols.size(); ++declared_)
    parser_->input(symbols[declared_].name, {.min = 0});
  const std::string text = graph::with_renamed_symbols(param, [&](std::string_view name) {
    const auto found = by_param_.find(name);
    return found != by_param_.end() ? found->second.str() : std::string(name);
  });
  try {
    const ShapeEnv::Transaction undone(*parser_);
    parser_->parse_int(text);
    return Formula(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Formula Dimensions::input_size(const ValueInfoProto& input, std::int64_t axis) {
  const auto [value, param] = (*input.type.shape)[axis];
  if (value >= 0) return *value;
  const Source source = Source::named(input.name).size(axis);
  if (is_placeholder(param))
    return new_symbol(std::string(input.name) + "_" + std::to_string(axis), source);
  if (const auto found = by_param_.find(param); found != by_param_.end()) return found->second;
  const std::optional<Formula> expression = is_word(param) ? std::nullopt : as_expression(param);
  return by_param_.emplace(param, expression ? *expression : new_symbol(param, source))
      .first->second;
}

Formula Dimensions::stated_size(const Dimension& dimension) {
  const auto [value, param] = dimension;
  if (value >= 0) return *value;
  if (is_placeholder(param)) return Formula::unknown();
  if (const auto found = by_param_.find(param); found != by_param_.end()) return found->second;
  const std::optional<Formula> expression = as_expression(param);
  return by_param_.emplace(param, expression ? *expression : Formula(new_name(param)))
      .first->second;
}

ValueType Dimensions::input_type(const ValueInfoProto& input) {
  const std::optional<DType> dtype = dtype_of(input.type.data_type);
  if (!dtype) {
    throw Error(ErrorKind::unsupported,
                "the input `" + std::string(input.name) +
                    "` is no tensor, sequence or optional of a stated data type");
  }
  if (!is_plain_tensor(input.type)) return stated_type(input.type).value();
  ValueType type{.dtype = *dtype, .kind = TensorKind::sizes_only};
  for (std::int64_t axis = 0; axis < std::ssize(*input.type.shape); ++axis)
    type.sizes.push_back(input_size(input, axis));
  return type;
}

std::optional<ValueType> Dimensions::stated_type(const TypeProto& stated) {
  const std::optional<DType> dtype = dtype_of(stated.data_type);
  if (!dtype) return std::nullopt;
  ValueType type{.dtype = *dtype,
                 .kind = stated.shape ? TensorKind::sizes_only : TensorKind::unranked};
  const bool is_container = stated.is_sequence || stated.is_optional;
  if (is_container) type.kind = stated.is_optional ? TensorKind::optional : TensorKind::sequence;
  if (stated.is_sequence) type.sizes.push_back(Formula::unknown());
  for (const Dimension& dimension : stated.shape.value_or(std::vector<Dimension>())) {
    if (!is_container) {
      type.sizes.push_back(stated_size(dimension));
    } else if (dimension.value >= 0) {
      type.contents.emplace_back(*dimension.value);
    } else {
      // The items of a sequence differ, whatever their sizes are called.
      type.contents.push_back(Formula::unknown());
    }
  }
  return type;
}

}  // namespace symshape::onnx
