#include "runtime/exact.hpp"

#include <bit>
#include <charconv>
#include <symshape/error.hpp>

#include "base/python_float.hpp"
#include "base/python_int.hpp"
#include "runtime/fast.hpp"

namespace symshape::runtime {
namespace {

double as_real(const Integer& bits) { return std::bit_cast<double>(bits.small()); }

std::optional<Integer> bits_of(std::optional<double> real) {
  if (!real) return std::nullopt;
  return std::bit_cast<std::int64_t>(*real);
}

std::string real_text(double value) {
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, value).ptr};
}

constexpr detail::IntOp int_op_of(Op op) {
  return static_cast<detail::IntOp>(static_cast<int>(op) - static_cast<int>(Op::floordiv));
}
static_assert(int_op_of(Op::bit_xor) == detail::IntOp::bit_xor);

std::optional<Integer> apply(const Instruction& instruction, const Integer& a, const Integer& b) {
  const Integer k = instruction.k;
  switch (instruction.op) {
    case Op::add_constant:
      return a + k;
    case Op::mul_constant:
      return a * k;
    case Op::div_constant:
      return floordiv(a, k);
    case Op::mod_constant:
      return a % k;
    case Op::shift_right:
      return floordiv(a, Integer(std::int64_t{1} << instruction.k));
    case Op::mask:
      return a & k;
    case Op::at_least:
      return a >= k ? 1 : 0;
    case Op::equals:
      return a == k ? 1 : 0;
    case Op::differs:
      return a != k ? 1 : 0;
    case Op::to_whole:
      return round_real(static_cast<detail::Rounding>(instruction.k), as_real(a));
    case Op::to_real:
      return bits_of(divide_to_real(a, 1));
    case Op::mul_add:
      return a + k * b;
    case Op::mul:
      return a * b;
    case Op::truediv:
      return bits_of(divide_to_real(a, b));
    case Op::order:
      return order_code(compare_exactly(a, as_real(b)));
    case Op::real_op:
    case Op::real_lt:
    case Op::real_le:
    case Op::real_eq:
      // These take doubles to doubles or booleans, which the fast path does exactly.
      return rare_step(instruction, a.small(), b.small());
    default: {
      Integer result;
      if (!apply_int(int_op_of(instruction.op), a, b, result)) return std::nullopt;
      return result;
    }
  }
}

bool passes(const Test& test, const std::optional<Number>& number) {
  if (!number) return false;
  const auto is_comparable = [&](const Integer& bound) {
    return !number->is_huge || is_below_huge(bound);
  };
  return (!test.min || (is_comparable(*test.min) && *test.min <= number->value)) &&
         (!test.max || (is_comparable(*test.max) && number->value <= *test.max));
}

std::optional<Number> as_number(std::optional<Integer> value) {
  if (!value) return std::nullopt;
  return Number{*std::move(value)};
}

std::string join(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ", " + second;
}

}  // namespace

ExactRun::ExactRun(const Program& program, const Call& call) : program_(program), call_(call) {
  if (!program.arity.fits(call)) return;
  registers_.reserve(program.code.size());
  for (const Instruction& instruction : program.code) registers_.push_back(step(instruction));
}

std::optional<Integer> ExactRun::load(const Instruction& instruction) const {
  if (instruction.op == Op::big_constant) return program_.big_constants[instruction.a];
  Instruction unchecked = instruction;
  unchecked.window = {};
  std::int64_t result = 0;
  if (execute({&unchecked, 1}, call_, &result) != Outcome::accepted) return std::nullopt;
  return result;
}

std::optional<Number> ExactRun::step(const Instruction& instruction) const {
  const Op op = instruction.op;
  if (!reads_a(op)) return as_number(load(instruction));
  const std::optional<Number>& a = registers_[instruction.a];
  if (!a) return std::nullopt;
  const std::optional<Number>& b = reads_b(op) ? registers_[instruction.b] : a;
  if (op == Op::logical_and) return a->value.is_zero() ? a : b;
  if (op == Op::logical_or) return a->value.is_zero() ? b : a;
  if (op == Op::select) return a->value.is_zero() ? registers_[instruction.k] : b;
  if (!b) return std::nullopt;
  // What cannot be computed counts as no value, so the call is safely a miss.
  const bool has_huge = a->is_huge || b->is_huge;
  if (has_huge && !tolerates_huge(instruction, *a, *b)) return std::nullopt;
  try {
    std::optional<Integer> result = apply(instruction, a->value, b->value);
    return result && has_huge ? from_stand_in(*std::move(result)) : as_number(std::move(result));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
    return past_the_limit(instruction, a->value, b->value);
  }
}

std::optional<GuardFailure> ExactRun::first_failure(bool in_words) const {
  const Arity& arity = program_.arity;
  if (!arity.fits(call_)) {
    const auto counts = [](std::size_t tensors, std::size_t ints, std::size_t floats) {
      return std::to_string(tensors) + " tensors, " + std::to_string(ints) + " ints and " +
             std::to_string(floats) + " floats";
    };
    return GuardFailure{"at least " + counts(arity.tensors, arity.ints, arity.floats), "",
                        counts(call_.tensors.size(), call_.ints.size(), call_.floats.size())};
  }
  for (std::size_t p = 0; p < program_.patterns.size(); ++p) {
    const TensorRecord& tensor = call_.tensors[program_.patterns[p].tensor];
    if (header_of(tensor.rank, tensor.tag) == program_.patterns[p].header) continue;
    return in_words ? header_failure(p) : GuardFailure{};
  }
  for (const Test& test : program_.tests) {
    if (passes(test, registers_[test.value])) continue;
    if (!in_words) return GuardFailure{};
    const Note& note = program_.notes[test.note];
    return GuardFailure{note.guard, note.origin, values_of(note)};
  }
  for (std::size_t p = 0; p < program_.patterns.size(); ++p) {
    if (auto failure = field_failure(p, in_words)) return failure;
  }
  return std::nullopt;
}

GuardFailure ExactRun::header_failure(std::size_t pattern) const {
  const Pattern& wanted = program_.patterns[pattern];
  const TensorRecord& tensor = call_.tensors[wanted.tensor];
  const std::string name = program_.tensor_sources[wanted.tensor].str();
  if (tensor.rank < 0) return {name + " is a tensor", "", ""};
  if (static_cast<std::uint32_t>(tensor.rank) != wanted.rank) {
    return {name + ".dim() == " + std::to_string(wanted.rank), "",
            name + ".dim() = " + std::to_string(tensor.rank)};
  }
  return {name + " has tag " + std::to_string(wanted.header >> 32), "",
          "tag = " + std::to_string(tensor.tag)};
}

std::optional<GuardFailure> ExactRun::field_failure(std::size_t pattern, bool in_words) const {
  const Pattern& wanted = program_.patterns[pattern];
  const Source& tensor = program_.tensor_sources[wanted.tensor];
  std::optional<GuardFailure> failure;
  for_each_field(program_, wanted, [&](Op op, std::uint32_t dim, Register expected) {
    const Integer found = *load({op, wanted.tensor, dim});
    if (failure || (registers_[expected] && registers_[expected]->value == found)) return;
    failure.emplace();
    if (!in_words) return;
    const Source field = op == Op::load_size     ? tensor.size(dim)
                         : op == Op::load_stride ? tensor.stride(dim)
                                                 : tensor.storage_offset();
    failure = mismatch(field, found.small(), expected);
  });
  return failure;
}

GuardFailure ExactRun::mismatch(const Source& field, std::int64_t found, Register expected) const {
  const std::string name = field.str();
  const std::string value = name + " = " + std::to_string(found);
  for (const auto& [index, note] : program_.expected_notes) {
    if (index == expected) return {name + " == " + note.guard, "", join(value, values_of(note))};
  }
  return {name + " == " + std::to_string(program_.code[expected].k), "", value};
}

std::string ExactRun::values_of(const Note& note) const {
  std::string text;
  for (const std::uint32_t read : note.reads) {
    const NamedRegister& symbol = program_.symbols[read];
    const Integer& value = registers_[symbol.value]->value;
    text = join(text,
                symbol.name + " = " + (symbol.is_real ? real_text(as_real(value)) : value.str()));
  }
  return text;
}

}  // namespace symshape::runtime
