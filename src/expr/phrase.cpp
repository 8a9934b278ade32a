#include "expr/phrase.hpp"

#include <algorithm>

#include "expr/print.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

Binding tighter(Binding binding) { return static_cast<Binding>(static_cast<int>(binding) + 1); }

void append(Phrase& whole, const Phrase& part, Binding needed) {
  check_count(whole.text.size() + part.text.size(), kMaxPrintedLength, "the text of an expression",
              "characters");
  if (part.binding < needed) whole.text += '(';
  whole.text += part.text;
  if (part.binding < needed) whole.text += ')';
  whole.operators += part.operators;
  whole.divisions += part.divisions;
}

}  // namespace

Phrase Phrase::number(std::string spelling) {
  const Binding binding = spelling.starts_with('-') ? Binding::unary : Binding::atom;
  return {std::move(spelling), binding};
}

Phrase Phrase::call(std::string_view function, std::span<const Phrase> arguments) {
  Phrase result{std::string(function), Binding::atom,
                std::max<std::size_t>(arguments.size(), 2) - 1};
  for (const Phrase& argument : arguments) {
    result.text += &argument == arguments.data() ? "(" : ", ";
    append(result, argument, Binding::conditional);
  }
  result.text += ')';
  return result;
}

Phrase Phrase::within(Binding needed) && {
  if (binding < needed) {
    text.insert(text.begin(), '(');
    text += ')';
    binding = Binding::atom;
  }
  return std::move(*this);
}

Phrase Phrase::prefixed(std::string_view op, Binding op_binding) && {
  Phrase result{std::string(op), op_binding, 1};
  append(result, *this, tighter(op_binding));
  return result;
}

Phrase Phrase::infix(std::string_view op, Binding op_binding, const Phrase& right) && {
  const bool chains = op_binding != Binding::power && op_binding != Binding::comparison &&
                      op_binding != Binding::conditional;
  // Python gives products and divisions one level. A reader is helped by `(a // 2) * b`.
  Phrase result = std::move(*this).within(chains ? op_binding : tighter(op_binding));
  result.text += ' ';
  result.text += op;
  result.text += ' ';
  append(result, right, op_binding == Binding::division ? Binding::unary : tighter(op_binding));
  result.binding = op_binding;
  ++result.operators;
  if (op_binding == Binding::division) ++result.divisions;
  return result;
}

Phrase Phrase::shifted(std::string_view op, Phrase count) && {
  return std::move(*this)
      .within(Binding::unary)
      .infix(op, Binding::shift, std::move(count).within(Binding::unary));
}

}  // namespace symshape::detail
