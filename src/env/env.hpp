#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/counters.hpp>
#include <symshape/shape_env.hpp>
#include <unordered_map>
#include <vector>

#include "env/handles.hpp"
#include "env/lineage.hpp"
#include "env/symbol_table.hpp"
#include "expr/arena.hpp"
#include "expr/evaluate.hpp"
#include "expr/parse.hpp"
#include "expr/print.hpp"
#include "solve/solver.hpp"

namespace symshape::detail {

/// Why a condition must hold.
enum class Reason : std::uint8_t {
  branch,   ///< The trace took this side.
  layout,   ///< Likewise, but only a layout depends on it, and it is no fact.
  check,    ///< Real execution fails without it.
  promise,  ///< An operator ensures it, so nothing tests it.
};

/// A guard if its symbols are inputs, and else a run-time assertion; or a promise.
struct Record {
  Expr condition;
  Reason reason;
  std::string origin;
  NodeId node = NodeId::none;

  /// What it counts for in the limit on memory, with the solver's statement of it.
  std::size_t charge() const { return 256 + origin.size(); }
};

/// The state behind a `ShapeEnv`, in terms of expressions. env.cpp has its scopes and records,
/// declare.cpp its symbols, and questions.cpp what it answers.
///
/// When a transaction or an assumption ends, all nodes may move; see moving.cpp. Across that, hold
/// symbolic values, and no `Expr`.
class Env {
 public:
  explicit Env(const EnvOptions& options);

  /// For a new environment.
  void become_copy_of(Env& source);
  const Lineage& lineage() const { return lineage_; }

  const EnvOptions& options() const { return options_; }
  Arena& arena() { return arena_; }
  Handles& handles() { return handles_; }
  Solver& solver() { return solver_; }
  /// Has each hinted symbol at its hint.
  Evaluator& hints() { return hints_; }
  /// For evaluating at any point. A new evaluator would cost as much as the arena is large.
  Evaluator& scratch() { return scratch_; }
  const SymbolTable& symbols() const { return symbols_; }
  const std::vector<Record>& records() const { return records_; }
  const std::vector<SourceBinding>& bindings() const { return bindings_; }
  Counters counters() const;
  /// Whether every symbol in `expr` has a hint.
  bool is_backed(Expr expr) { return symbols_.dependence(expr) == Dependence::hinted; }
  bool depends_on_data(Expr expr) { return symbols_.dependence(expr) == Dependence::data; }
  /// That of `expr`, or of a form of it that the facts make equal, whichever is less.
  Dependence dependence(Expr expr);

  /// Runs `action`, which leaves no trace if it throws. A public call that may search goes through
  /// here, since this is also what ends a cancellation.
  template <class Action>
  auto atomically(Action&& action) {
    const Checkpoint before = checkpoint();
    try {
      cancellation_.throw_if_requested();
      return action();
    } catch (...) {
      recover(before);
      throw;
    }
  }

  /// Runs `action`, and then undoes all that it learnt. The values that it made stay.
  template <class Action>
  auto tentatively(Action&& action) {
    const Checkpoint before = checkpoint();
    auto result = atomically(action);
    restore(before);
    return result;
  }

  // Symbols.
  Expr declare(std::string_view name, const SymbolSpec& spec, SymbolRole role);
  Expr declare_real(std::string_view name, const FloatSymbolSpec& spec);
  SymInt new_size(SizePolicy policy, const SymbolSpec& spec);
  void bind(const Source& source, SymInt value);
  void rename(Expr from, Expr to);
  void settle_ephemerals();
  /// `expr` without renamed symbols and settled ephemeral ones.
  Expr resolve_aliases(Expr expr);
  Parsed parse(std::string_view text, std::optional<Type> wanted);
  NameLookup name_lookup();
  SymbolNamer namer(Naming naming) const;
  std::string print(Expr expr, Naming naming = Naming::by_name) const;

  // Questions.
  /// Nothing where symbols without hints leave `condition` open.
  std::optional<bool> try_guard(Expr condition) {
    const Truth truth = recall(condition);
    if (truth != Truth::unknown) return truth == Truth::yes;
    return atomically([&] { return take_branch(condition); });
  }
  bool guard(Expr condition);
  bool guard_size_oblivious(Expr condition);
  /// The constant that the integer or real `value` is guarded to be.
  Expr guard_constant(Expr value);
  Truth known(Expr condition, Effort effort);
  bool try_check(Expr condition);
  void check(Expr condition);
  /// Checks that an operation has a value; `failure` says what is wrong where it has none.
  void require_defined(Expr condition, std::string_view failure);
  void promise(Expr condition);
  /// Throws `misuse` if `expr` names one, since no guard can.
  void refuse_loop_variables(Expr expr) const;
  void require(LayoutGuards guards);
  /// Takes over a record of another environment, whether or not it holds at the hints.
  void adopt(Record record);
  /// `expr`, or a form of it that the facts make equal, over hinted symbols alone; else null.
  Expr backed_form(Expr expr);
  Expr simplify(Expr expr);

  // Scopes, which nest.
  std::size_t begin_transaction();
  void roll_back_transaction(std::size_t index);
  void end_transaction(std::size_t index, bool committed) noexcept;
  void begin_assumption(Expr condition);
  /// Like `begin_assumption`, but where that would throw it assumes nothing and gives false.
  bool begin_branch(Expr condition);
  void end_assumption() noexcept;
  void begin_suppression() { ++suppressions_; }
  void end_suppression() noexcept { --suppressions_; }
  void begin_layout_scope() { ++layout_scopes_; }
  void end_layout_scope() noexcept { --layout_scopes_; }
  LayoutGuards& asked_layouts() { return asked_layouts_; }
  bool has_layout_guards() const { return !layout_records_.empty(); }
  void begin_origin(std::string_view what, NodeId own) {
    origins_.push_back({what, own != NodeId::none ? own : node()});
  }
  void end_origin() noexcept { origins_.pop_back(); }
  std::string origin() const;
  NodeId node() const { return origins_.empty() ? NodeId::none : origins_.back().node; }

  /// Gives back the memory of what is no longer used.
  void collect() noexcept;
  void collect_if_due() noexcept {
    if (arena_.bytes() >= next_collection_) collect();
  }

  void freeze() { frozen_ = true; }
  void cancel() noexcept { cancellation_.request(); }
  bool is_cancelled() const { return cancellation_.is_requested(); }
  /// For other solvers on this arena.
  SolverOptions solver_options();

  /// The minimised lists, kept until the records change.
  struct FinalLists {
    std::optional<std::vector<Guard>> guards;
    std::optional<std::vector<Guard>> asserts;
    /// As a stored form spelt them, which its hash depends on.
    std::optional<std::vector<Guard>> loaded_promises;

    auto all() { return std::array{&guards, &asserts, &loaded_promises}; }
  };
  FinalLists& final_lists();

 private:
  static constexpr std::size_t kFirstCollection = std::size_t{8} << 20;

  struct Checkpoint {
    std::size_t solver_mark;
    std::uint32_t settled;
    std::uint32_t records;
    std::uint32_t symbols;
    std::uint32_t bindings;
    std::uint32_t aliases;
    std::uint32_t assumptions;
  };

  struct OpenTransaction {
    Checkpoint before;
    std::size_t facts;  ///< How many the solver had.
    std::size_t handles;
  };

  struct OpenOrigin {
    std::string_view what;
    NodeId node;
  };

  struct Assumption {
    Expr condition;
    Checkpoint before;
    std::size_t facts;
    /// Whether the hints may fail this assumption or one around it.
    bool off_hints;
  };

  Checkpoint checkpoint() const;
  void restore(const Checkpoint& to) noexcept;
  void restore_facts(const Checkpoint& to) noexcept;
  /// Restores, inside a handler.
  void recover(const Checkpoint& to) noexcept;
  void keep_what_is_used(Relocation& moved);
  void take_over(Env& source);
  void plan_collection();
  /// Nothing where Python raises. Throws `limit` where it has a value that is too large to compute.
  std::optional<bool> truth_at_hints(Expr condition);
  bool off_hints() const { return !assumptions_.empty() && assumptions_.back().off_hints; }

  /// What an earlier question showed, or the value of a constant.
  Truth recall(Expr condition) {
    ++counters_.questions;
    if (condition->is_constant()) return condition->is_true() ? Truth::yes : Truth::no;
    if (condition->id >= settled_.size()) return Truth::unknown;
    const Truth truth = settled_[condition->id];
    counters_.repeated += truth != Truth::unknown ? 1 : 0;
    return truth;
  }
  bool remember(Expr condition, bool value);
  /// Makes `condition` a fact and records it. False if the facts plainly rule it out.
  bool record(Expr condition, Reason reason);
  void append(Record record);
  void refuse_if_frozen(Expr condition) const;
  /// Records the side of a branch that the hints take. False if the facts plainly rule it out.
  bool record_branch(Expr taken);
  void record_layout(Expr condition);
  void forget_layouts_from(std::size_t record) noexcept;
  Expr outside_assumptions(Expr condition, Reason reason);

  std::optional<bool> take_branch(Expr condition);
  bool take_backed_branch(Expr condition);
  std::optional<bool> take_mixed_branch(Expr connective);
  bool demand(Expr condition);
  void record_promise(Expr condition);
  Expr newest_unbacked(Expr condition);
  Expr need_of_promise(Expr condition, Expr symbol);
  /// `what` completes "cannot ...".
  void check_need(Expr need, const std::function<std::string()>& what);
  void promise_same(Expr symbol, Expr value);
  Expr example_value(Expr value);
  void add_alias(Expr symbol, Expr value);
  Expr with_aliases_put_in(Expr expr);
  void flatten_aliases();
  Expr ephemeral_meaning(std::size_t place);
  void add_symbolic_bounds(Expr symbol, const SymbolSpec& spec);

  EnvOptions options_;
  Cancellation cancellation_;
  Arena arena_;
  Handles handles_;
  Solver solver_;
  Evaluator hints_;
  Evaluator scratch_;
  SymbolTable symbols_;

  std::vector<Record> records_;
  std::vector<std::size_t> layout_records_;              // Places in `records_`.
  std::unordered_map<Expr, std::size_t> layout_places_;  // Places in `layout_records_`.
  std::vector<SourceBinding> bindings_;
  std::unordered_map<Source, std::size_t> binding_places_;
  std::unordered_map<Expr, Expr> aliases_;
  std::vector<Expr> aliased_;
  std::unordered_map<Expr, Expr> flat_aliases_;  // Shortcuts, once a chain of them is long.
  std::vector<Truth> settled_;                   // By node id.
  std::vector<std::uint32_t> settled_ids_;
  FinalLists final_lists_;

  std::vector<OpenTransaction> transactions_;
  std::vector<Assumption> assumptions_;
  std::vector<OpenOrigin> origins_;
  std::uint32_t suppressions_ = 0;
  std::uint32_t layout_scopes_ = 0;
  LayoutGuards asked_layouts_ = LayoutGuards::none;
  bool frozen_ = false;
  Counters counters_;
  std::size_t next_collection_ = kFirstCollection;  // In bytes of the arena.
  Lineage lineage_;
};

}  // namespace symshape::detail
