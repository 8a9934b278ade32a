// Strings of values. One that shows a tensor or a symbolic number is made after the graph.

#include <algorithm>

#include "python/jit/calls.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

/// Whether built-in code shows it, without any of the program's.
bool is_shown_plainly(Var value, int depth = 0) {
  const HostKind kind = value->kind();
  if (is_literal(value) || kind == HostKind::tensor || kind == HostKind::array) return true;
  return kind == HostKind::tuple && depth < 20 && value->type()->has(HostTrait::immutable) &&
         std::ranges::all_of(value->items(),
                             [&](Var item) { return is_shown_plainly(item, depth + 1); });
}

Var formatted(Tracer& tracer, const std::string& pattern, const Vars& values) {
  const py::object format = handle_of(PyUnicode_Type).attr("format");
  const Var text = tracer.trace.constant(pattern);
  const Var folded = fold(tracer, format, with_first(text, {values}), {});
  return folded ? folded : text->call_method("format", {values});
}

}  // namespace

Var convert_to_text(Tracer& tracer, Var value, char conversion) {
  if (conversion == 's' && is_literal(value) && value->type()->address() == &PyUnicode_Type)
    return value;
  if (is_shown_plainly(value))
    return formatted(tracer, std::string("{!") + conversion + "}", {value});
  if (conversion == 'a') Tracer::refuse("`ascii` of an object");
  return call_special(tracer, value, conversion == 's' ? "__str__" : "__repr__", {});
}

Var format_value(Tracer& tracer, Var value, Var spec) {
  if (!is_shown_plainly(value)) return call_special(tracer, value, "__format__", {{spec}});
  return formatted(tracer, "{:{}}", {value, spec});
}

Var join_texts(Tracer& tracer, const Vars& texts) {
  std::string pattern;
  for (std::size_t i = 0; i < texts.size(); ++i) pattern += "{}";
  return formatted(tracer, pattern, texts);
}

}  // namespace symshape::python::jit
