#include "guards/lower.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "guards/code_builder.hpp"

namespace symshape::detail {
namespace {

using runtime::kNoRegister;
using runtime::Op;
using runtime::Register;

class Lowering {
 public:
  Lowering(Env& env, const Signature& signature)
      : env_(env), signature_(signature), code_(env.arena(), program_) {}

  runtime::Program run(const CheckPlan& plan) {
    add_signature();
    for (const CheckPlan::Read& read : plan.reads) add_read(read);
    for (const CheckPlan::Condition& condition : plan.conditions) {
      code_.require(condition.expr, keep(note_on(condition.expr, condition.origin)));
    }
    for (const CheckPlan::Equality& equality : plan.equalities) add_equality(equality);
    for (runtime::Pattern& pattern : program_.patterns) {
      close(pattern, pattern.sizes, Op::load_size);
      close(pattern, pattern.strides, Op::load_stride);
    }
    group_patterns();
    program_.guard_code_size = program_.code.size();
    for (const Expr output : plan.outputs) program_.outputs.push_back(code_.value_of(output));
    return std::move(program_);
  }

 private:
  void add_signature() {
    pattern_of_.resize(signature_.tensors.size());
    program_.tensor_sources.resize(signature_.tensors.size());
    for (std::uint32_t i = 0; i < signature_.tensors.size(); ++i) {
      const auto& [source, rank, tag] = signature_.tensors[i];
      if (!source) continue;
      pattern_of_[i] = program_.patterns.size();
      const auto start = static_cast<std::uint32_t>(program_.expected.size());
      const auto dims = static_cast<std::uint32_t>(rank);
      program_.patterns.push_back({runtime::header_of(rank, tag), i, dims, start, start + dims});
      program_.expected.resize(start + std::size_t{2} * dims, kNoRegister);
      program_.tensor_sources[i] = source;
      program_.arity.tensors = i + 1;
    }
    for (std::uint32_t i = 0; i < signature_.ints.size(); ++i) {
      const auto& [source, equals] = signature_.ints[i];
      if (!source) continue;
      program_.arity.ints = i + 1;
      if (equals) test_equality({{Op::load_int, i}, env_.arena().integer(*equals), source});
    }
    for (std::size_t i = 0; i < signature_.floats.size(); ++i) {
      if (signature_.floats[i]) program_.arity.floats = i + 1;
    }
  }

  Register load(const Place& place) { return code_.emit(place.load, place.input, place.dim); }

  std::uint32_t name(std::string text, Register value, bool is_real) {
    program_.symbols.push_back({std::move(text), value, is_real});
    return static_cast<std::uint32_t>(program_.symbols.size() - 1);
  }

  void add_read(const CheckPlan::Read& read) {
    const Register value = load(read.place);
    const bool is_real = read.symbol->type == Type::real;
    code_.define(read.symbol, value);
    names_[read.symbol] = name(env_.print(read.symbol, Naming::by_source), value, is_real);
    if (is_real) return;
    program_.symbol_registers.push_back(value);
    program_.symbol_names.emplace_back(read.symbol->name());
  }

  runtime::Note note_on(Expr expr, const std::string& origin = "") {
    runtime::Note note{env_.print(expr, Naming::by_source), origin};
    std::vector<Expr> symbols;
    collect_symbols(expr, symbols);
    for (const Expr symbol : symbols) note.reads.push_back(names_.at(symbol));
    return note;
  }

  std::uint32_t keep(runtime::Note note) {
    program_.notes.push_back(std::move(note));
    return static_cast<std::uint32_t>(program_.notes.size() - 1);
  }

  void test_equality(const CheckPlan::Equality& equality) {
    const Register found = load(equality.place);
    const std::string source = equality.source.str();
    runtime::Note note = note_on(equality.value);
    note.guard = source + " == " + note.guard;
    note.reads.insert(note.reads.begin(), name(source, found, false));
    if (equality.value->is_constant()) {
      code_.require({found, equality.value->value, equality.value->value, keep(std::move(note))});
    } else {
      const Register difference =
          code_.emit(Op::mul_add, found, code_.value_of(equality.value), -1);
      code_.require({difference, 0, 0, keep(std::move(note))});
    }
  }

  /// Where a pattern keeps the register for `place`; null for a scalar.
  Register* slot(const Place& place) {
    if (place.load == Op::load_int) return nullptr;
    runtime::Pattern& pattern = program_.patterns[pattern_of_[place.input]];
    if (place.load == Op::load_offset) return &pattern.offset;
    return &program_.expected[(place.load == Op::load_size ? pattern.sizes : pattern.strides) +
                              place.dim];
  }

  void add_equality(const CheckPlan::Equality& equality) {
    Register* const expected = slot(equality.place);
    if (expected == nullptr || *expected != kNoRegister) return test_equality(equality);
    *expected = code_.value_of(equality.value);
    if (program_.code[*expected].op != Op::constant && noted_.insert(*expected).second) {
      program_.expected_notes.emplace_back(*expected, note_on(equality.value));
    }
  }

  /// Drops a list of sizes or strides that are all free, and has other free ones equal themselves.
  void close(const runtime::Pattern& pattern, std::uint32_t& start, Op load) {
    const std::span<Register> list(program_.expected.data() + start, pattern.rank);
    if (std::all_of(list.begin(), list.end(), [](Register r) { return r == kNoRegister; })) {
      start = kNoRegister;
      return;
    }
    for (std::uint32_t dim = 0; dim < pattern.rank; ++dim) {
      if (list[dim] == kNoRegister) list[dim] = code_.emit(load, pattern.tensor, dim);
    }
  }

  /// Puts patterns that differ only in their tensor side by side.
  void group_patterns() {
    std::map<std::vector<std::uint64_t>, std::size_t> group_of;
    std::vector<std::vector<runtime::Pattern>> groups;
    std::vector<std::uint64_t> layout;
    for (const runtime::Pattern& pattern : program_.patterns) {
      layout = {pattern.header};
      for_each_field(program_, pattern, [&](Op load, std::uint32_t, Register expected) {
        layout.push_back(static_cast<std::uint64_t>(load) << 32 | expected);
      });
      const auto [group, is_new] = group_of.try_emplace(layout, groups.size());
      if (is_new) groups.emplace_back();
      groups[group->second].push_back(pattern);
    }
    program_.patterns.clear();
    for (const std::vector<runtime::Pattern>& group : groups) {
      for (std::size_t i = 0; i < group.size(); ++i) {
        program_.patterns.emplace_back(group[i]).alike =
            static_cast<std::uint32_t>(group.size() - i);
      }
    }
  }

  Env& env_;
  const Signature& signature_;
  runtime::Program program_;
  CodeBuilder code_;
  std::vector<std::size_t> pattern_of_;  // By tensor.
  std::unordered_map<Expr, std::uint32_t> names_;
  std::unordered_set<Register> noted_;
};

}  // namespace

runtime::Program lower(Env& env, const Signature& signature, const CheckPlan& plan) {
  return Lowering(env, signature).run(plan);
}

}  // namespace symshape::detail
