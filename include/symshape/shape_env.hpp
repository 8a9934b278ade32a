#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <symshape/export.hpp>
#include <symshape/source.hpp>
#include <symshape/sym.hpp>
#include <vector>

namespace symshape {

struct Counters;

enum class Truth : std::uint8_t { no, yes, unknown };

/// How hard a question is tried. More effort only turns `unknown` into an answer.
enum class Effort : std::uint8_t {
  ranges,    ///< Canonical form, stated facts, intervals and congruences.
  built_in,  ///< Also linear reasoning, case splits and lemmas.
  full,      ///< Also Z3.
};

/// A node of a graph. Whoever runs the graph gives the numbers their meaning.
enum class NodeId : std::uint64_t { none = 0 };

/// What it takes to know a value.
enum class Dependence : std::uint8_t {
  hinted,    ///< Only inputs with hints, so `guard` can answer.
  hintless,  ///< Also inputs without hints. A `check` is still a guard.
  data,      ///< Also unbacked symbols. A `check` is a run-time assertion.
};

/// A set of the layout guards of one environment; see `ShapeEnv::require`.
enum class LayoutGuards : std::uint64_t { none = 0, all = ~std::uint64_t{0} };
constexpr LayoutGuards operator|(LayoutGuards a, LayoutGuards b) {
  return LayoutGuards{static_cast<std::uint64_t>(a) | static_cast<std::uint64_t>(b)};
}

/// What a new size becomes.
enum class SizePolicy : std::uint8_t {
  fixed,     ///< A constant; PyTorch's "static".
  dynamic,   ///< A symbol of its own.
  duck,      ///< The symbol that all duck sizes of this value share.
  unbacked,  ///< A symbol without a hint.
};

/// Bounds are inclusive, and a missing one is infinite. A bound past 64 bits comes from
/// `ShapeEnv::parse_int`.
struct SymbolSpec {
  std::optional<SymInt> min;
  std::optional<SymInt> max;
  std::optional<std::int64_t> hint;
  Source source;
};

struct FloatSymbolSpec {
  std::optional<double> min;
  std::optional<double> max;
  std::optional<double> hint;
  Source source;
};

struct SymbolInfo {
  std::string name;
  bool is_float = false;
  SymInt value;  ///< The symbol itself, even if an equality has replaced it.
  SymbolSpec spec;
  SymFloat float_value;
  FloatSymbolSpec float_spec;
  std::string origin;
  /// False for an input, with or without a hint.
  bool depends_on_data = false;
  NodeId node = NodeId::none;
};

/// A condition of the final list, and the call or graph node that added it. It may reject an input
/// by dividing by zero, and then `!condition` does not accept that input either.
struct Guard {
  SymBool condition;
  std::string text;
  std::string origin;
  /// Whether only strides, offsets or the choice of view or copy can change where it fails. All the
  /// guards of a list that have this can be left out together.
  bool layout_only = false;
  NodeId node = NodeId::none;
};

struct Bounds {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
};

/// States that the number read from `source` equals `value`.
struct SourceBinding {
  Source source;
  SymInt value;
};

/// How symbols are written. A symbol without a source keeps its name.
enum class Naming : std::uint8_t { by_name, by_source };

struct EnvOptions {
  /// Whether `new_size` makes constants of 0 and 1, so that its symbols are at least 2.
  bool specialize_zero_one = true;
  bool use_smt = true;
  /// Has Z3 check each answer, and throws `mismatch` where it disagrees. Slow.
  bool validate = false;
};

/// Owns symbols, expressions, facts and guards. It belongs to one thread at a time.
class SYMSHAPE_API ShapeEnv {
 public:
  explicit ShapeEnv(const EnvOptions& options = {});
  ShapeEnv(const ShapeEnv&) = delete;
  ShapeEnv& operator=(const ShapeEnv&) = delete;
  ~ShapeEnv();

  /// An environment with the same symbols, facts and records, that shares nothing with this one.
  /// Open transactions count as committed in it. Throws `misuse` inside an `Assume`.
  std::unique_ptr<ShapeEnv> copy();
  /// A value of another environment, as one of this. One that the original had when it made this
  /// copy is carried without a look at the original, which may be busy on another thread. Any
  /// other is built again over the symbols of the same names.
  SymInt carry(SymInt value);
  SymFloat carry(SymFloat value);
  SymBool carry(SymBool condition);

  /// A new symbol, which is unbacked if it has no hint. An empty name picks `s0`, `s1`, ... or
  /// `u0`, `u1`, ...
  SymInt symbol(std::string_view name, const SymbolSpec& spec = {});
  /// A number that the inputs supply, and that need not have a hint. A `check` on inputs is a
  /// guard. Without a hint, a question that the facts leave open stays open.
  SymInt input(std::string_view name, const SymbolSpec& spec = {});
  /// A symbol that depends on data. A symbolic bound becomes a fact that needs no run-time
  /// assertion, because the operator that makes the symbol ensures it; see `promise`.
  SymInt unbacked(std::string_view name, const SymbolSpec& spec = {});
  SymFloat float_symbol(std::string_view name, const FloatSymbolSpec& spec = {});
  /// The size whose value is `spec.hint`, as `policy` has it.
  SymInt new_size(SizePolicy policy, const SymbolSpec& spec);
  /// In order of creation.
  std::vector<SymbolInfo> symbols() const;
  std::optional<SymbolInfo> find_symbol(std::string_view name) const;

  /// A symbol that no input supplies, for replaying a computation such as a view. It stands for
  /// whatever a guard equates it with, or else for its hint. Neither `symbols` nor a final guard
  /// shows it.
  SymInt ephemeral(std::int64_t hint);
  /// Fixes what each ephemeral symbol stands for, so that `simplify` leaves none in a value.
  void settle_ephemerals();

  /// States that the number read from `source` equals `value`, which is a constant or an
  /// expression over symbols with sources. It adds no fact; `source_guards` enforces it.
  void bind(const Source& source, SymInt value);
  /// In the order of the calls of `bind`.
  std::vector<SourceBinding> bindings() const;

  /// Reads Python's syntax, or SymPy's `srepr`, over this environment's symbols. A number is
  /// `check`ed to have a value, as by `floordiv`. A condition is false where it has none, and so
  /// is its negation; `guard` throws `arithmetic` if it has none at the hints.
  SymInt parse_int(std::string_view text);
  SymFloat parse_float(std::string_view text);
  SymBool parse_bool(std::string_view text);

  /// The value of `condition` at the hints. Records a guard unless the facts already decide it.
  /// Throws `DataDependentError` if symbols without hints leave it open; see `guard_or`.
  bool guard(SymBool condition);
  /// The value at the hints, with a guard that it has this value.
  std::int64_t guard(SymInt value);
  double guard(SymFloat value);
  /// Like `guard`, but gives `fallback` where symbols without hints leave `condition` open.
  bool guard_or(SymBool condition, bool fallback);
  /// Like `guard`, but where unbacked symbols leave `condition` open, asks again as if each of
  /// them that cannot be negative were at least 2. For callers whose general case is also right
  /// at sizes 0 and 1.
  bool guard_size_oblivious(SymBool condition);
  /// `guard` in a `LayoutOnly` scope.
  bool guard_layout(SymBool condition);
  /// Makes ordinary guards, and facts, of these layout guards. Call it where success, a size or a
  /// value depends on strides that were chosen under them.
  void require(LayoutGuards guards);
  /// Whether the facts decide `condition`. Records nothing.
  Truth known(SymBool condition, Effort effort = Effort::full);
  /// `condition` must hold: a guard if its symbols are inputs, else a run-time assertion. It is a
  /// fact from here on. Throws `contradiction` if it is false at the hints or by the facts.
  void check(SymBool condition);
  /// Like `check`, but returns false, and records nothing, where `check` would throw.
  bool try_check(SymBool condition);
  /// A fact about unbacked symbols that the operator which made them ensures. Unlike `check`, it
  /// leaves no run-time assertion. What it needs of the inputs, if it is to hold for any data, is
  /// checked; where that cannot be worked out, the whole condition is.
  void promise(SymBool condition);
  /// States that the unbacked symbol `from` is another name of `to`, as when an operator is traced
  /// again. `to` takes its place everywhere, without a run-time assertion.
  void rename(SymInt from, SymInt to);

  /// The value at the hints, if every symbol in it has one. Records nothing.
  std::optional<bool> hint(SymBool condition);
  std::optional<std::int64_t> hint(SymInt value);
  std::optional<double> hint(SymFloat value);
  /// What the value depends on, once replaced symbols are put in. It never searches.
  Dependence dependence(SymInt value);
  Dependence dependence(SymBool condition);
  /// An interval that holds under the facts. An end past 64 bits is left out.
  Bounds bounds(SymInt value);
  /// `value` with replaced symbols put in, and without what the built-in tiers prove needless.
  SymInt simplify(SymInt value);
  SymFloat simplify(SymFloat value);
  SymBool simplify(SymBool condition);

  /// The minimised guards, read against the symbols' declared bounds.
  std::vector<Guard> guards();
  /// The minimised guards without those that only layouts need. Where they accept, every call
  /// succeeds, with the same sizes, dtypes and values.
  std::vector<Guard> size_guards();
  /// The minimised run-time assertions on unbacked symbols.
  std::vector<Guard> asserts();
  /// `guards` written over sources, after one `source == value` for each binding that is not a
  /// symbol read from its own source. With the declared bounds they decide whether other inputs
  /// are accepted, and none follows from the others.
  std::vector<std::string> source_guards();
  /// The guards, and the run-time assertions, as they were recorded.
  std::vector<Guard> recorded_guards();
  std::vector<Guard> recorded_asserts();
  /// The minimised form of other `conditions`, read against the declared bounds alone. Their
  /// `text` is ignored. Records nothing.
  std::vector<Guard> minimize(const std::vector<Guard>& conditions);

  /// From now on, a call that would record a guard or an assertion throws `misuse`.
  void freeze();
  /// Makes the running call, or else the next that has to think, throw `cancelled`. This alone
  /// may be called from another thread.
  void cancel() noexcept;
  /// What has been asked, and which tier settled it; see <symshape/counters.hpp>.
  Counters counters() const;

  std::string str(SymInt value, Naming naming = Naming::by_name);
  std::string str(SymFloat value, Naming naming = Naming::by_name);
  std::string str(SymBool condition, Naming naming = Naming::by_name);

  /// Undoes all that the environment learnt since its construction, unless it is committed.
  /// Transactions nest, and cost a few nanoseconds. Symbols that are undone must not be used.
  /// Another value that was first made in it lasts until many more have been undone, and for good
  /// if it is used outside before that. Using one that is gone throws `misuse`.
  class SYMSHAPE_API Transaction {
   public:
    [[nodiscard]] explicit Transaction(ShapeEnv& env);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();
    void commit() { committed_ = true; }
    /// Returns to the state at construction now, as to a checkpoint. The transaction stays open.
    void roll_back();

   private:
    detail::Env* env_;
    std::size_t mark_;
    bool committed_ = false;
  };

  /// Makes `condition` a fact until the scope ends, even if it is false at the hints. Symbols made
  /// meanwhile survive, and a guard or check `g` survives as `not condition or g`.
  /// Throws `contradiction` if the facts rule `condition` out.
  class SYMSHAPE_API Assume {
   public:
    [[nodiscard]] Assume(ShapeEnv& env, SymBool condition);
    Assume(const Assume&) = delete;
    Assume& operator=(const Assume&) = delete;
    ~Assume();

   private:
    detail::Env* env_;
  };

  /// Until the scope ends, `guard` and `check` on hinted symbols answer from the hints and record
  /// nothing. The caller vouches that no result depends on those answers.
  class SYMSHAPE_API SuppressGuards {
   public:
    [[nodiscard]] explicit SuppressGuards(ShapeEnv& env);
    SuppressGuards(const SuppressGuards&) = delete;
    SuppressGuards& operator=(const SuppressGuards&) = delete;
    ~SuppressGuards();

   private:
    detail::Env* env_;
  };

  /// Until the scope ends, the guards that branches record are layout guards. These are not facts,
  /// so nothing else leans on them. A `check` is what it always is.
  class SYMSHAPE_API LayoutOnly {
   public:
    [[nodiscard]] explicit LayoutOnly(ShapeEnv& env);
    LayoutOnly(const LayoutOnly&) = delete;
    LayoutOnly& operator=(const LayoutOnly&) = delete;
    ~LayoutOnly();

   private:
    detail::Env* env_;
  };

  /// Notes the layout guards, new or old, that answers have needed since its construction.
  class SYMSHAPE_API LayoutWatch {
   public:
    [[nodiscard]] explicit LayoutWatch(ShapeEnv& env);
    LayoutWatch(const LayoutWatch&) = delete;
    LayoutWatch& operator=(const LayoutWatch&) = delete;
    ~LayoutWatch() { asked_ = asked_ | outer_; }
    /// Watches nest; ask only the innermost.
    LayoutGuards asked() const { return asked_; }

   private:
    LayoutGuards& asked_;
    LayoutGuards outer_;
  };

  /// Names what is running, for the guards, symbols and errors that arise meanwhile. Nested
  /// origins are joined, innermost first: `view at node 17`. `what` must outlive the scope.
  /// Guards and symbols get the `node` of the innermost origin that has one.
  class SYMSHAPE_API Origin {
   public:
    [[nodiscard]] Origin(ShapeEnv& env, std::string_view what, NodeId node = NodeId::none);
    /// A temporary string would not.
    template <std::same_as<std::string> Text>
    Origin(ShapeEnv& env, const Text&& what, NodeId node = NodeId::none) = delete;
    Origin(const Origin&) = delete;
    Origin& operator=(const Origin&) = delete;
    ~Origin();

   private:
    detail::Env* env_;
  };

 private:
  friend struct detail::SymAccess;
  std::unique_ptr<detail::Env> env_;
};

}  // namespace symshape
