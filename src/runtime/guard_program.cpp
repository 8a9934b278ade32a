#include <algorithm>
#include <symshape/error.hpp>
#include <symshape/guard_program.hpp>

#include "runtime/exact.hpp"
#include "runtime/fast.hpp"
#include "runtime/program.hpp"

namespace symshape {
namespace runtime {
namespace {

/// A longer program keeps its registers on the heap.
constexpr std::size_t kStackRegisters = 2048;

/// Whether `found[d]` is register `expected[d]` for each `d`.
bool all_equal(const std::int64_t* found, const Register* expected, std::uint32_t rank,
               const std::int64_t* r) {
  for (std::uint32_t d = 0; d < rank; ++d) {
    if (found[d] != r[expected[d]]) return false;
  }
  return true;
}

/// Checks `first` and the patterns that are alike.
[[gnu::noinline]] bool group_matches(const Pattern* first, const Register* expected,
                                     const TensorRecord* tensors, const std::int64_t* r) {
  const Pattern& wanted = *first;
  return std::all_of(first, first + wanted.alike, [&](const Pattern& pattern) {
    const TensorRecord& tensor = tensors[pattern.tensor];
    return header_of(tensor.rank, tensor.tag) == wanted.header &&
           (wanted.offset == kNoRegister || tensor.storage_offset == r[wanted.offset]) &&
           (wanted.sizes == kNoRegister ||
            all_equal(tensor.sizes, expected + wanted.sizes, wanted.rank, r)) &&
           (wanted.strides == kNoRegister ||
            all_equal(tensor.strides, expected + wanted.strides, wanted.rank, r));
  });
}

/// The same where sizes and strides are both checked, unrolled for the dimensions `kDims`, so that
/// what is expected stays in the processor's registers.
template <std::size_t... kDims>
[[gnu::always_inline]] inline bool unrolled_group_matches(const Pattern* first,
                                                          const Register* expected,
                                                          const TensorRecord* tensors,
                                                          const std::int64_t* r) {
  const std::int64_t sizes[] = {r[expected[first->sizes + kDims]]...};
  const std::int64_t strides[] = {r[expected[first->strides + kDims]]...};
  const Pattern* pattern = first;
  do {
    const TensorRecord& tensor = tensors[pattern->tensor];
    if (header_of(tensor.rank, tensor.tag) != first->header ||
        ((tensor.sizes[kDims] != sizes[kDims]) || ...) ||
        ((tensor.strides[kDims] != strides[kDims]) || ...) ||
        (first->offset != kNoRegister && tensor.storage_offset != r[first->offset])) {
      return false;
    }
  } while (pattern++->alike > 1);
  return true;
}

[[gnu::always_inline]] inline bool matches(const Program& program, const Call& call,
                                           const std::int64_t* r) {
  const Register* expected = program.expected.data();
  const TensorRecord* tensors = call.tensors.data();
  const Pattern* end = program.patterns.data() + program.patterns.size();
  for (const Pattern* first = program.patterns.data(); first != end; first += first->alike) {
    bool holds = false;
    switch (first->sizes != kNoRegister && first->strides != kNoRegister ? first->rank : 0) {
      case 1:
        holds = unrolled_group_matches<0>(first, expected, tensors, r);
        break;
      case 2:
        holds = unrolled_group_matches<0, 1>(first, expected, tensors, r);
        break;
      case 3:
        holds = unrolled_group_matches<0, 1, 2>(first, expected, tensors, r);
        break;
      case 4:
        holds = unrolled_group_matches<0, 1, 2, 3>(first, expected, tensors, r);
        break;
      default:
        holds = group_matches(first, expected, tensors, r);
    }
    if (!holds) return false;
  }
  return true;
}

[[gnu::noinline]] Outcome interpret(const Program& program, const Call& call, std::int64_t* r) {
  const Outcome outcome = execute({program.code.data(), program.guard_code_size}, call, r);
  if (outcome != Outcome::accepted) return outcome;
  return matches(program, call, r) ? Outcome::accepted : Outcome::rejected;
}

[[gnu::always_inline]] inline Outcome check_fast(const Program& program,
                                                 MachineCode::Function function, const Call& call,
                                                 std::int64_t* r) {
  if (!program.arity.fits(call)) return Outcome::rejected;
  const Outcome outcome = function != nullptr
                              ? function(&call, r, program.machine_code.constants.data())
                              : Outcome::inexact;
  return outcome != Outcome::inexact ? outcome : interpret(program, call, r);
}

[[gnu::noinline]] bool accepts_exactly(const Program& program, const Call& call) {
  return ExactRun(program, call).accepts();
}

[[gnu::noinline]] bool accepts_with_heap(const Program& program, const Call& call) {
  std::vector<std::int64_t> registers(program.guard_code_size);
  const Outcome outcome =
      check_fast(program, program.machine_code.function, call, registers.data());
  return outcome == Outcome::inexact ? accepts_exactly(program, call)
                                     : outcome == Outcome::accepted;
}

const Predicate* failing_predicate(const Program& program, const Call& call) {
  for (const auto& predicate : program.predicates) {
    if (!predicate->holds(call)) return predicate.get();
  }
  return nullptr;
}

void require_size(std::span<std::int64_t> given, std::size_t wanted, const char* what) {
  if (given.empty() || given.size() == wanted) return;
  throw Error(ErrorKind::invalid_argument, "the program has " + std::to_string(wanted) + " " +
                                               what + ", but there is room for " +
                                               std::to_string(given.size()));
}

template <class Read>
void store(std::span<std::int64_t> into, const std::vector<Register>& from, Read read) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = read(from[i]);
}

}  // namespace

bool accepts_numbers(const Program& program, MachineCode::Function function, const Call& call) {
  if (program.guard_code_size > kStackRegisters) return accepts_with_heap(program, call);
  std::int64_t registers[kStackRegisters];
  const Outcome outcome = check_fast(program, function, call, registers);
  return outcome == Outcome::inexact ? accepts_exactly(program, call)
                                     : outcome == Outcome::accepted;
}

bool accepts_in_general(const Call& call, const Program& program) {
  return accepts_numbers(program, program.machine_code.function, call) &&
         failing_predicate(program, call) == nullptr;
}

}  // namespace runtime

std::string GuardFailure::str() const {
  std::string text = guard;
  if (!origin.empty()) text += " (from " + origin + ")";
  text += " fails";
  if (!values.empty()) text += " at " + values;
  return text;
}

GuardProgram::GuardProgram(std::shared_ptr<const runtime::Program> program)
    : program_(std::move(program)), check_(program_->machine_code.accepts) {
  if (check_ == nullptr || !program_->predicates.empty()) check_ = runtime::accepts_in_general;
}

bool GuardProgram::run(const Call& call, std::span<std::int64_t> symbols,
                       std::span<std::int64_t> outputs) const {
  using namespace runtime;
  const Program& program = *program_;
  require_size(symbols, program.symbol_registers.size(), "symbols");
  require_size(outputs, program.outputs.size(), "outputs");

  const std::size_t size = outputs.empty() ? program.guard_code_size : program.code.size();
  std::int64_t stack[kStackRegisters];
  std::vector<std::int64_t> heap(size > kStackRegisters ? size : 0);
  std::int64_t* registers = heap.empty() ? stack : heap.data();
  Outcome outcome = check_fast(program, program.machine_code.function, call, registers);
  if (outcome == Outcome::accepted) {
    outcome = execute({program.code.data(), size}, call, registers, program.guard_code_size);
  }
  if (outcome == Outcome::rejected) return false;
  if (outcome == Outcome::accepted) {
    if (failing_predicate(program, call) != nullptr) return false;
    const auto read = [&](Register index) { return registers[index]; };
    store(symbols, program.symbol_registers, read);
    store(outputs, program.outputs, read);
    return true;
  }

  const ExactRun exact(program, call);
  if (!exact.accepts() || failing_predicate(program, call) != nullptr) return false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::optional<Number>& value = exact.value(program.outputs[i]);
    if (value && value->value.is_small()) continue;
    throw Error(ErrorKind::arithmetic,
                "output " + std::to_string(i) + (value ? " passes 64 bits" : " has no value"));
  }
  const auto read = [&](Register index) { return exact.value(index)->value.small(); };
  store(symbols, program.symbol_registers, read);
  store(outputs, program.outputs, read);
  return true;
}

std::optional<GuardFailure> GuardProgram::explain(const Call& call) const {
  if (auto failure = runtime::ExactRun(*program_, call).explain()) return failure;
  const Predicate* predicate = runtime::failing_predicate(*program_, call);
  if (predicate == nullptr) return std::nullopt;
  return GuardFailure{predicate->text, predicate->origin, ""};
}

const std::vector<std::string>& GuardProgram::symbols() const { return program_->symbol_names; }

std::size_t GuardProgram::output_count() const { return program_->outputs.size(); }

}  // namespace symshape
