#pragma once

#include <concepts>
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
};

/// A condition of the final list, and the call or graph node that added it. It may reject an input
/// by dividing by zero, and then `!condition` does not accept that input either.
struct Guard {
  SymBool condition;
  std::string text;
  std::string origin;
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

  /// A new symbol, which is unbacked if it has no hint. An empty name picks `s0`, `s1`, ... or
  /// `u0`, `u1`, ...
  SymInt symbol(std::string_view name, const SymbolSpec& spec = {});
  /// A symbol that depends on data. A symbolic bound becomes a fact that needs no run-time
  /// assertion, because the operator that makes the symbol ensures it.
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
  /// Throws `DataDependentError` if unbacked symbols leave it open; see `guard_or`.
  bool guard(SymBool condition);
  /// The value at the hints, with a guard that it has this value.
  std::int64_t guard(SymInt value);
  double guard(SymFloat value);
  /// Like `guard`, but gives `fallback` where unbacked symbols leave `condition` open.
  bool guard_or(SymBool condition, bool fallback);
  /// Like `guard`, but where unbacked symbols leave `condition` open, asks again as if each of
  /// them that cannot be negative were at least 2. For callers whose general case is also right
  /// at sizes 0 and 1.
  bool guard_size_oblivious(SymBool condition);
  /// Whether the facts decide `condition`. Records nothing.
  Truth known(SymBool condition, Effort effort = Effort::full);
  /// `condition` must hold: a guard if its symbols have hints, else a run-time assertion. It is a
  /// fact from here on. Throws `contradiction` if it is false at the hints or by the facts.
  void check(SymBool condition);
  /// Like `check`, but returns false, and records nothing, where `check` would throw.
  bool try_check(SymBool condition);
  /// A fact about unbacked symbols that the operator which made them ensures. Unlike `check`, it
  /// leaves no run-time assertion.
  void promise(SymBool condition);
  /// States that the unbacked symbol `from` is another name of `to`, as when an operator is traced
  /// again. `to` takes its place everywhere, without a run-time assertion.
  void rename(SymInt from, SymInt to);

  /// The value at the hints, if every symbol in it has one. Records nothing.
  std::optional<bool> hint(SymBool condition);
  std::optional<std::int64_t> hint(SymInt value);
  std::optional<double> hint(SymFloat value);
  /// An interval that holds under the facts. An end past 64 bits is left out.
  Bounds bounds(SymInt value);
  /// `value` with replaced symbols put in, and with what the facts' ranges settle folded away.
  SymInt simplify(SymInt value);
  SymFloat simplify(SymFloat value);
  SymBool simplify(SymBool condition);

  /// The minimised guards, read against the symbols' declared bounds.
  std::vector<Guard> guards();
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

  /// Names what is running, for the guards, symbols and errors that arise meanwhile. Nested
  /// origins are joined, innermost first: `view at node 17`. `what` must outlive the scope.
  class SYMSHAPE_API Origin {
   public:
    [[nodiscard]] Origin(ShapeEnv& env, std::string_view what);
    /// A temporary string would not.
    template <std::same_as<std::string> Text>
    Origin(ShapeEnv& env, const Text&& what) = delete;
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
