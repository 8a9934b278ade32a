#pragma once

#include <cctype>
#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "import/onnx/fields.hpp"
#include "import/onnx/model.hpp"

namespace symshape::test {

/// Writes the bytes of an ONNX model from statements that end in `;`:
///
///     opset 13;                        the default is 21
///     x: float32[n, 3, ?];             an input; also `float32[...]`, `sequence float32[2]`
///     weight w: float32[3, 4];         without data; `stated y: ...` is a `value_info`
///     y, z = Op(x, _, [1, 2], k=0.5);  a literal input becomes an initializer, `_` is absent
///     y = microsoft.Gelu(x);           any other word before the dot is the domain itself
///     y = If(c, then_branch={ ... });  `k=@name` refers to an attribute of the function's call
///     function f { x: ?; ... };        called as `local.f(x)`
///     return y;
class OnnxText {
 public:
  static std::string model(std::string_view text) {
    OnnxText reader(text);
    const std::string graph = reader.statements(false);
    std::string bytes;
    Writer model(bytes);
    model.add_int64(onnx::field::model::ir_version, 10);
    model.add_message(onnx::field::model::graph, graph);
    for (const std::string domain : {"", "com.microsoft", "ai.onnx.ml"}) {
      Writer opset(model, onnx::field::model::opset_import);
      opset.add_string(onnx::field::opset::domain, domain);
      opset.add_int64(onnx::field::opset::version, domain.empty() ? reader.opset_ : 1);
    }
    for (const std::string& function : reader.functions_)
      model.add_message(onnx::field::model::functions, function);
    return bytes;
  }

 private:
  using Writer = protozero::pbf_writer;

  struct Literal {
    std::vector<std::string> items;
    bool is_list = false;
    bool is_float = false;
  };

  explicit OnnxText(std::string_view text) : rest_(text) {}

  char peek() {
    while (!rest_.empty() && std::isspace(rest_[0]) != 0) rest_.remove_prefix(1);
    return rest_.empty() ? '\0' : rest_[0];
  }
  bool take(std::string_view mark) {
    peek();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }
  std::string up_to(std::string_view ends) {
    peek();
    const std::string_view word = rest_.substr(0, rest_.find_first_of(ends));
    if (word.empty()) throw std::logic_error("cannot read the model at: " + std::string(rest_));
    rest_.remove_prefix(word.size());
    return std::string(word);
  }
  std::string word() { return up_to(" \n,;:=()[]{}"); }

  Literal literal() {
    Literal found{.is_list = take("[")};
    while (found.is_list ? !take("]") : found.items.empty()) {
      found.items.push_back(word());
      found.is_float |= found.items.back().find('.') != std::string::npos;
      if (found.is_list) take(",");
    }
    return found;
  }

  static std::string tensor(const std::string& name, const Literal& literal) {
    namespace is = onnx::field::tensor;
    const bool is_bool = !literal.items.empty() && std::isalpha(literal.items[0][0]) != 0;
    std::string bytes;
    Writer out(bytes);
    if (literal.is_list) out.add_uint64(is::dims, literal.items.size());
    out.add_int32(is::data_type,
                  onnx::data_type_of(is_bool ? DType::boolean
                                             : (literal.is_float ? DType::float32 : DType::int64)));
    out.add_string(is::name, name);
    for (const std::string& item : literal.items) {
      if (is_bool)
        out.add_bool(is::int32_data, item == "true");
      else if (literal.is_float)
        out.add_float(is::float_data, std::stof(item));
      else
        out.add_int64(is::int64_data, std::stoll(item));
    }
    return bytes;
  }

  std::string type() {
    namespace is = onnx::field::type;
    std::string bytes;
    std::string inner;
    Writer content(inner);
    if (take("?")) return bytes;
    const std::uint32_t kind =
        take("sequence ") ? is::sequence : (take("optional ") ? is::optional : is::tensor);
    if (kind != is::tensor) {
      content.add_message(is::element, type());
    } else {
      content.add_int32(is::element, onnx::data_type_of(parse_dtype(word()).value()));
      std::string shape;
      const bool is_ranked = !take("[...]");
      for (take("["); is_ranked && !take("]"); take(",")) {
        const std::string size = up_to(",]");
        std::string dimension;
        if (size.find_first_not_of("0123456789") == std::string::npos)
          Writer(dimension).add_int64(onnx::field::dim::value, std::stoll(size));
        else if (size != "?")
          Writer(dimension).add_string(onnx::field::dim::param, size);
        Writer(shape).add_message(onnx::field::shape::dim, dimension);
      }
      if (is_ranked) content.add_message(is::shape, shape);
    }
    Writer(bytes).add_message(kind, inner);
    return bytes;
  }

  static std::string value_info(const std::string& name, const std::string& type) {
    std::string bytes;
    Writer out(bytes);
    out.add_string(onnx::field::value_info::name, name);
    out.add_message(onnx::field::value_info::type, type);
    return bytes;
  }

  std::string weight() {
    std::string bytes;
    Writer out(bytes);
    out.add_string(onnx::field::tensor::name, word());
    take(":");
    out.add_int32(onnx::field::tensor::data_type, onnx::data_type_of(parse_dtype(word()).value()));
    for (const std::string& size : literal().items)
      out.add_int64(onnx::field::tensor::dims, std::stoll(size));
    return bytes;
  }

  std::string attribute(const std::string& name) {
    namespace is = onnx::field::attribute;
    std::string bytes;
    Writer out(bytes);
    out.add_string(is::name, name);
    if (take("{")) {
      out.add_message(is::g, statements(false));
    } else if (take("@")) {
      out.add_string(is::ref_attr_name, word());
    } else if (take("'")) {
      out.add_string(is::s, up_to("'"));
      take("'");
    } else if (name == "value") {
      out.add_message(is::t, tensor("", literal()));
    } else {
      const Literal given = literal();
      for (const std::string& item : given.items) {
        if (const auto dtype = parse_dtype(item))
          out.add_int64(is::i, onnx::data_type_of(*dtype));
        else if (given.is_float)
          out.add_float(given.is_list ? is::floats : is::f, std::stof(item));
        else
          out.add_int64(given.is_list ? is::ints : is::i, std::stoll(item));
      }
    }
    return bytes;
  }

  std::string node(const std::string& first_output, Writer& graph) {
    namespace is = onnx::field::node;
    std::string bytes;
    Writer out(bytes);
    out.add_string(is::output, first_output == "_" ? "" : first_output);
    while (take(",")) out.add_string(is::output, take("_") ? "" : word());
    take("=");
    const std::string target = word();
    const std::size_t dot = target.rfind('.');
    if (dot != std::string::npos)
      out.add_string(is::domain,
                     target.starts_with("microsoft") ? "com.microsoft" : target.substr(0, dot));
    out.add_string(is::op_type, target.substr(dot + 1));
    for (take("("); !take(")"); take(",")) {
      if (take("_")) {
        out.add_string(is::input, "");
      } else if (std::isalpha(peek()) == 0 || rest_.starts_with("true") ||
                 rest_.starts_with("false")) {
        const std::string name = "literal" + std::to_string(++literals_);
        graph.add_message(onnx::field::graph::initializer, tensor(name, literal()));
        out.add_string(is::input, name);
      } else if (const std::string name = word(); take("=")) {
        out.add_message(is::attribute, attribute(name));
      } else {
        out.add_string(is::input, name);
      }
    }
    return bytes;
  }

  void function() {
    std::string bytes;
    Writer(bytes).add_string(onnx::field::function::name, word());
    Writer(bytes).add_string(onnx::field::function::domain, "local");
    take("{");
    functions_.push_back(bytes + statements(true));
  }

  /// Up to the end, or to a closing brace.
  std::string statements(bool of_function) {
    namespace is = onnx::field::graph;
    std::string bytes;
    Writer out(bytes);
    for (; peek() != '\0' && !take("}"); take(";")) {
      if (take("opset ")) {
        opset_ = std::stoll(word());
      } else if (take("function ")) {
        function();
      } else if (take("weight ")) {
        out.add_message(is::initializer, weight());
      } else if (take("return ")) {
        do {
          if (of_function)
            out.add_string(onnx::field::function::output, word());
          else
            out.add_message(is::output, value_info(word(), ""));
        } while (take(","));
      } else {
        const bool is_stated = take("stated ");
        const std::string name = word();
        if (!take(":")) {
          const std::string made = node(name, out);
          out.add_message(of_function ? +onnx::field::function::node : +is::node, made);
        } else if (const std::string declared = type(); of_function) {
          out.add_string(onnx::field::function::input, name);
        } else {
          out.add_message(is_stated ? is::value_info : is::input, value_info(name, declared));
        }
      }
    }
    return bytes;
  }

  std::string_view rest_;
  std::int64_t opset_ = 21;
  std::vector<std::string> functions_;
  int literals_ = 0;
};

inline std::string onnx_model(std::string_view text) { return OnnxText::model(text); }

}  // namespace symshape::test
