#include "ops/schema.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <symshape/error.hpp>
#include <utility>

namespace symshape::detail {
namespace {

Accepts accepted_by(std::string_view type) {
  static constexpr std::array<std::pair<std::string_view, Accepts>, 14> kTypes = {{
      {"Tensor", Accepts::tensor},
      {"int", Accepts::integer},
      {"SymInt", Accepts::integer},
      {"DeviceIndex", Accepts::integer},
      {"float", Accepts::real},
      {"SymFloat", Accepts::real},
      {"bool", Accepts::boolean},
      {"SymBool", Accepts::boolean},
      {"Scalar", Accepts::number},
      {"str", Accepts::string},
      {"ScalarType", Accepts::dtype},
      {"Device", Accepts::device},
      {"MemoryFormat", Accepts::memory_format},
      {"Layout", Accepts::tensor_kind},
  }};
  for (const auto& [name, accepts] : kTypes) {
    if (name == type) return accepts;
  }
  return Accepts::anything;
}

/// The dtypes in the order of PyTorch's numbers for them, which printed schemas use as defaults.
constexpr std::array kNumberedDTypes = {DType::uint8,   DType::int8,   DType::int16,
                                        DType::int32,   DType::int64,  DType::float16,
                                        DType::float32, DType::float64};

template <class Number>
bool read_whole(std::string_view token, Number& number) {
  const char* end = token.data() + token.size();
  const auto read = std::from_chars(token.data(), end, number);
  return read.ec == std::errc() && read.ptr == end;
}

class SchemaParser {
 public:
  explicit SchemaParser(std::string_view text) : text_(text), at_(schema_name(text).size()) {}

  Signature parse() {
    Signature signature{.schema = std::string(text_)};
    expect('(');
    signature.parameters = items();
    expect('-');
    expect('>');
    signature.results = take('(') ? items() : std::vector{item()};
    if (peek() != '\0') fail("the end");
    for (const Parameter& parameter : signature.parameters) {
      signature.accepts.push_back(accepted_by(parameter.type));
      signature.mutates |= parameter.written;
      signature.returns_view |= parameter.alias != 0 && !parameter.written;
    }
    return signature;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw Error(ErrorKind::syntax, "expected " + expected + " at column " +
                                       std::to_string(at_ + 1) + " of schema " +
                                       std::string(text_));
  }

  char peek() {
    while (at_ < text_.size() && text_[at_] == ' ') ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(char mark) {
    if (peek() != mark) return false;
    ++at_;
    return true;
  }

  void expect(char mark) {
    if (!take(mark)) fail({'`', mark, '`'});
  }

  std::string_view word(std::string_view also = "_") {
    peek();
    const std::size_t start = at_;
    while (at_ < text_.size() && (std::isalnum(static_cast<unsigned char>(text_[at_])) != 0 ||
                                  also.find(text_[at_]) != std::string_view::npos)) {
      ++at_;
    }
    return text_.substr(start, at_ - start);
  }

  std::string_view up_to(char mark) {
    const std::size_t end = text_.find(mark, at_);
    if (end == std::string_view::npos) fail({'`', mark, '`'});
    const std::size_t start = std::exchange(at_, end + 1);
    return text_.substr(start, end - start);
  }

  /// The items of a list in brackets whose first bracket is read.
  std::vector<Parameter> items() {
    std::vector<Parameter> found;
    if (take(')')) return found;
    bool keyword_only = false;
    do {
      if (take('*')) {
        keyword_only = true;
      } else {
        found.push_back(item());
        found.back().keyword_only = keyword_only;
      }
    } while (take(','));
    expect(')');
    return found;
  }

  Parameter item() {
    Parameter parameter;
    parameter.type = word();
    if (parameter.type.empty()) fail("a type");
    if (take('(')) {
      const std::string_view marks = up_to(')');
      parameter.alias = marks.empty() ? '\0' : marks.front();
      parameter.written = marks.find('!') != std::string_view::npos;
    }
    // The `?` of `Tensor?[]` is about the items, and any list of tensors may hold none.
    parameter.optional = take('?');
    if (take('[')) {
      const std::string_view length = up_to(']');
      if (!length.empty() && !read_whole(length, parameter.length)) fail("the length of a list");
      if (parameter.length < 0 || parameter.length > kMaxRank) fail("a shorter list");
      parameter.is_list = true;
      parameter.optional = take('?');
    }
    parameter.name = word();
    if (take('=')) parameter.default_value = default_of(parameter);
    return parameter;
  }

  Value default_of(const Parameter& parameter) {
    const Accepts accepts = accepted_by(parameter.type);
    if (!take('[')) {
      const Value single = literal(accepts);
      return parameter.is_list && !single.is_none() ? Value(Values(parameter.length, single))
                                                    : single;
    }
    Values list;
    if (take(']')) return list;
    do {
      list.push_back(literal(accepts));
    } while (take(','));
    expect(']');
    if (list.size() == 1 && parameter.length > 1) list.resize(parameter.length, Value(list[0]));
    return list;
  }

  Value literal(Accepts accepts) {
    if (take('"')) return up_to('"');
    if (take('\'')) return up_to('\'');
    const std::string_view token = word("_.+-");
    if (token == "None") return {};
    if (token == "True" || token == "False") return token == "True";
    if (token == "Mean") return 1;
    if (token == "long") return DType::int64;
    if (const auto format = parse_memory_format(token)) return *format;
    if (const auto kind = parse_tensor_kind(token)) return *kind;
    if (const auto dtype = parse_dtype(token)) return *dtype;

    if (std::int64_t integer = 0; read_whole(token, integer)) return numbered(accepts, integer);
    double real = 0;
    if (accepts == Accepts::integer || !read_whole(token, real)) fail("a default");
    return real;
  }

  Value numbered(Accepts accepts, std::int64_t number) const {
    const auto below = [&](std::size_t count) {
      if (static_cast<std::size_t>(number) >= count) fail("a known enumerator");
      return number;
    };
    switch (accepts) {
      case Accepts::real:
        return static_cast<double>(number);
      case Accepts::dtype:
        return kNumberedDTypes[below(kNumberedDTypes.size())];
      case Accepts::memory_format:
        return static_cast<MemoryFormat>(below(4));
      case Accepts::tensor_kind:
        return static_cast<TensorKind>(below(1));
      default:
        return number;
    }
  }

  std::string_view text_;
  std::size_t at_;
};

struct SchemaParts {
  std::string_view parameters;
  std::string_view results;
};

SchemaParts split_schema(std::string_view schema) {
  constexpr std::string_view kArrow = ") -> ";
  const std::size_t open = schema.find('(');
  const std::size_t arrow = schema.rfind(kArrow);
  if (arrow == std::string_view::npos || open > arrow) {
    throw Error(ErrorKind::syntax, "expected `(...) -> ` in schema " + std::string(schema));
  }
  return {schema.substr(open + 1, arrow - open - 1), schema.substr(arrow + kArrow.size())};
}

void append_without_aliases(std::string& to, std::string_view text) {
  constexpr std::string_view kMarked = "Tensor(";
  for (std::size_t at = 0; (at = text.find(kMarked)) != std::string_view::npos;) {
    to += text.substr(0, at + kMarked.size() - 1);
    text.remove_prefix(std::min(text.find(')', at), text.size() - 1) + 1);
  }
  to += text;
}

std::string opened(std::string_view name, std::size_t room) {
  std::string schema;
  schema.reserve(room + 48);
  schema += name;
  schema += '(';
  return schema;
}

}  // namespace

Signature parse_schema(std::string_view schema) { return SchemaParser(schema).parse(); }

std::string_view schema_name(std::string_view schema) { return schema.substr(0, schema.find('(')); }

std::string in_place_schema(std::string_view schema, std::string_view name) {
  const std::string_view parameters = split_schema(schema).parameters;
  const bool on_list = parameters.starts_with("Tensor[]");
  std::string derived = opened(name, schema.size());
  derived += on_list ? "Tensor(a!)[]" : "Tensor(a!)";
  derived += parameters.substr(std::min(parameters.find(' '), parameters.size()));
  derived += on_list ? ") -> ()" : ") -> Tensor(a!)";
  return derived;
}

std::string out_schema(std::string_view schema, std::string_view name, std::string_view outs) {
  const SchemaParts parts = split_schema(schema);
  std::string derived = opened(name, schema.size());
  derived += parts.parameters;
  if (parts.parameters.find("*,") == std::string_view::npos) derived += ", *";
  std::string results;
  for (char mark = 'a'; !outs.empty(); ++mark) {
    const std::size_t comma = std::min(outs.find(','), outs.size());
    results += ", Tensor(";
    results += mark;
    results += "!) ";
    results += outs.substr(0, comma);
    outs.remove_prefix(std::min(outs.find_first_not_of(", ", comma), outs.size()));
  }
  derived += results;
  derived += ") -> ";
  derived += parts.results.starts_with('(') ? '(' + results.substr(2) + ')' : "Tensor(a!)";
  return derived;
}

std::string copy_schema(std::string_view schema, std::string_view name) {
  const SchemaParts parts = split_schema(schema);
  std::string derived = opened(name, schema.size());
  append_without_aliases(derived, parts.parameters);
  derived += ") -> ";
  append_without_aliases(derived, parts.results);
  return derived;
}

}  // namespace symshape::detail
