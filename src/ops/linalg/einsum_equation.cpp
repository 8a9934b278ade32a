#include "ops/linalg/einsum_equation.hpp"

#include <algorithm>
#include <array>

namespace symshape::ops {
namespace {

// A subscript is a letter, in alphabetical order with the capitals first, or the ellipsis.
constexpr int64_t kLetters = 52;
constexpr int64_t kEllipsis = kLetters;

Ints parse_term(OpContext& op, std::string_view term) {
  Ints subscripts;
  for (std::size_t i = 0; i < term.size(); ++i) {
    const char c = term[i];
    if (c >= 'A' && c <= 'Z') {
      subscripts.push_back(c - 'A');
    } else if (c >= 'a' && c <= 'z') {
      subscripts.push_back(c - 'a' + 26);
    } else if (c != ' ') {
      op.require(term.substr(i, 3) == "..." && term.find('.') == i,
                 "the term '{}' may hold only letters and one ellipsis", term);
      subscripts.push_back(kEllipsis);
      i += 2;
    }
  }
  return subscripts;
}

/// How many dimensions of `operand` the ellipsis of `term` covers.
int64_t covered_dims(OpContext& op, const Ints& term, const Tensor& operand) {
  op.require(operand.defined(), "tensors must not hold None");
  const int64_t ellipses = std::count(term.begin(), term.end(), kEllipsis);
  const int64_t covered = operand.rank() - (term.ssize() - ellipses);
  op.require(covered == 0 || (covered > 0 && ellipses > 0),
             "{} letters cannot name the dimensions of {}", term.ssize() - ellipses, operand);
  return covered;
}

}  // namespace

Equation parse_equation(OpContext& op, std::string_view text, const Tensors& operands) {
  const std::size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  op.require(std::count(inputs.begin(), inputs.end(), ',') + 1 == std::ssize(operands),
             "the equation '{}' must have a term for each of the {} operands", text,
             operands.size());

  std::vector<Ints> terms;
  std::array<int64_t, kLetters + 1> uses{};
  int64_t ellipsis_rank = 0;
  for (const Tensor& operand : operands) {
    const std::size_t end = std::min(inputs.find(','), inputs.size());
    terms.push_back(parse_term(op, inputs.substr(0, end)));
    inputs.remove_prefix(std::min(end + 1, inputs.size()));
    for (const int64_t subscript : terms.back()) ++uses[subscript];
    ellipsis_rank = std::max(ellipsis_rank, covered_dims(op, terms.back(), operand));
  }

  Equation equation;
  std::array<int64_t, kLetters + 1> label_of;
  label_of.fill(-1);
  const auto number = [&](int64_t subscript) {
    if (label_of[subscript] >= 0) return;
    label_of[subscript] = equation.label_count;
    equation.label_count += subscript == kEllipsis ? ellipsis_rank : 1;
  };
  if (arrow == std::string_view::npos) {
    number(kEllipsis);
    for (int64_t letter = 0; letter < kLetters; ++letter) {
      if (uses[letter] == 1) number(letter);
    }
  } else {
    for (const int64_t subscript : parse_term(op, text.substr(arrow + 2))) {
      op.require(label_of[subscript] < 0 && (subscript == kEllipsis || uses[subscript] > 0),
                 "each letter of the result of '{}' must come once, and from an operand", text);
      number(subscript);
    }
  }
  equation.result_rank = equation.label_count;
  number(kEllipsis);
  for (int64_t letter = 0; letter < kLetters; ++letter) {
    if (uses[letter] > 0) number(letter);
  }
  op.require(equation.label_count <= kMaxRank, "the equation '{}' has too many labels", text);

  for (std::size_t i = 0; i < terms.size(); ++i) {
    Ints& labels = equation.operands.emplace_back();
    for (const int64_t subscript : terms[i]) {
      // Ellipses of different lengths line up at their ends.
      const int64_t width = subscript == kEllipsis ? ellipsis_rank : 1;
      const int64_t own = subscript == kEllipsis ? covered_dims(op, terms[i], operands[i]) : 1;
      for (int64_t k = width - own; k < width; ++k) labels.push_back(label_of[subscript] + k);
    }
  }
  return equation;
}

}  // namespace symshape::ops
