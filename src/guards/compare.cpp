#include <algorithm>
#include <map>
#include <symshape/compare.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "env/witness.hpp"
#include "expr/substitute.hpp"
#include "guards/check_plan.hpp"

namespace symshape {
namespace detail {
namespace {

/// For each tensor, the last dimension whose size or stride a variant reads.
using LastDims = std::map<std::string, std::int64_t>;

LastDims last_dims(Env& env) {
  LastDims last;
  const auto note = [&](const Source& source) {
    if (!source || (source.step() != Source::Step::size && source.step() != Source::Step::stride))
      return;
    std::int64_t& dim = last[source.parent().str()];
    dim = std::max(dim, source.number());
  };
  for (const SymbolEntry& entry : env.symbols().entries()) note(entry.source());
  for (const auto& [source, value] : env.bindings()) note(source);
  return last;
}

bool ranks_may_differ(const LastDims& a, const LastDims& b) {
  return std::any_of(a.begin(), a.end(), [&](const auto& entry) {
    const auto other = b.find(entry.first);
    return other != b.end() && other->second != entry.second;
  });
}

/// A `no` stands whatever the ranks are.
void doubt(Comparison::Answer& answer) {
  if (answer.truth == Truth::yes) answer = {};
}

/// One arena and solver for all the variants, with a symbol for each source.
class CommonInputs {
 public:
  explicit CommonInputs(std::int64_t min_size) : min_size_(min_size), solver_(arena_) {}
  Arena& arena() { return arena_; }

  /// True just at the inputs that `env` accepts; it has a value everywhere.
  Expr accepted_by(Env& env) {
    std::vector<Expr> parts;
    std::unordered_map<Expr, Expr> copies;
    const auto defined_copy = [&](Expr expr) {
      parts.push_back(copy(env, definedness(env.arena(), expr), copies));
      return copy(env, expr, copies);
    };
    for (const auto& [source, value] : final_bindings(env)) {
      const Expr bound = defined_copy(value);
      parts.push_back(arena_.eq(input(source, Type::integer), bound));
    }
    for (const Guard& guard : final_guards(env)) {
      parts.push_back(defined_copy(SymAccess::holds(env, guard.condition)));
    }
    for (const SymbolEntry& entry : env.symbols().entries()) {
      const bool is_input = entry.role != SymbolRole::unbacked && !entry.is_hidden();
      if (!is_input && !copies.contains(entry.node)) continue;
      copy(env, entry.node, copies);
      for (const Expr bound : declared_bounds(env, entry.node))
        parts.push_back(copy(env, bound, copies));
    }
    return arena_.connective(Kind::logical_and, parts);
  }

  /// True just at the inputs that meet `signature`.
  Expr fitting(const Signature& signature) {
    std::vector<Expr> parts;
    const auto require = [&](const Source& source, std::int64_t value) {
      return parts.emplace_back(arena_.eq(input(source, Type::integer), arena_.integer(value)));
    };
    for (const Signature::Tensor& tensor : signature.tensors) {
      if (!tensor.source) continue;
      for (const auto& [source, value] :
           {std::pair<Source, std::int64_t>(tensor.source.attribute("ndim"), tensor.rank),
            std::pair<Source, std::int64_t>(tensor.source.attribute("tag"), tensor.tag)}) {
        choices_[source.str()].push_back(require(source, value));
      }
    }
    for (const Signature::Int& number : signature.ints) {
      if (number.source && number.equals) require(number.source, *number.equals);
    }
    return arena_.connective(Kind::logical_and, parts);
  }

  /// That each rank and tag is one that `fitting` has seen.
  Expr familiar() {
    std::vector<Expr> parts;
    for (const auto& [name, choices] : choices_)
      parts.push_back(arena_.connective(Kind::logical_or, choices));
    return arena_.connective(Kind::logical_and, parts);
  }

  /// `if_found` if some input meets `condition`, with that input, and the opposite if none does.
  Comparison::Answer search(Expr condition, Truth if_found) {
    const Finding finding = solver_.find(condition);
    if (finding.outcome == Outcome::unknown) return {};
    if (finding.outcome == Outcome::impossible)
      return {if_found == Truth::yes ? Truth::no : Truth::yes};
    return {if_found, to_assignment(finding.model, arena_.symbols(),
                                    [](Expr s) { return std::string(s->name()); })};
  }

 private:
  Expr input(const Source& source, Type type) {
    const std::string name = source.str();
    Expr& symbol = inputs_[name];
    if (symbol == nullptr) {
      symbol = arena_.symbol(name, type);
      Declaration declaration;
      const Source::Step step = source.step();
      if (step == Source::Step::size) declaration.min = min_size_;
      if (step == Source::Step::stride || step == Source::Step::storage_offset) declaration.min = 0;
      solver_.declare(symbol, type == Type::integer ? declaration : Declaration());
    }
    if (symbol->type == type) return symbol;
    throw Error(ErrorKind::invalid_argument,
                "`" + name + "` is an integer in one variant and a float in another");
  }

  Expr copy(Env& from, Expr expr, std::unordered_map<Expr, Expr>& copies) {
    if (const auto found = copies.find(expr); found != copies.end()) return found->second;
    Expr result = nullptr;
    if (expr->kind == Kind::symbol) {
      result = input(input_source(*from.symbols().find(expr)), expr->type);
    } else if (expr->is_constant()) {
      if (expr->type == Type::boolean) return arena_.boolean(expr->is_true());
      result = expr->type == Type::real ? arena_.real(expr->real) : arena_.integer(expr->value);
    } else {
      std::vector<Expr> operands;
      for (const Expr operand : expr->operands()) operands.push_back(copy(from, operand, copies));
      result = arena_.rebuild(expr, operands);
    }
    return copies[expr] = result;
  }

  std::int64_t min_size_;
  Arena arena_;
  Solver solver_;
  std::unordered_map<std::string, Expr> inputs_;
  std::map<std::string, std::vector<Expr>> choices_;
};

}  // namespace
}  // namespace detail

Comparison compare(const std::vector<ShapeEnv*>& variants, const CompareOptions& options) {
  using detail::Expr;
  const bool has_signatures = !options.signatures.empty();
  if (has_signatures && options.signatures.size() != variants.size())
    throw Error(ErrorKind::invalid_argument, "each variant needs a signature, or none does");
  detail::CommonInputs inputs(options.min_size);
  detail::Arena& arena = inputs.arena();
  std::vector<Expr> accepted;
  std::vector<Expr> rejected;
  std::vector<detail::LastDims> last_dims;
  for (std::size_t n = 0; n < variants.size(); ++n) {
    if (variants[n] == nullptr)
      throw Error(ErrorKind::invalid_argument, "a variant to compare is null");
    detail::Env& env = detail::SymAccess::env(*variants[n]);
    Expr accepts = inputs.accepted_by(env);
    if (has_signatures) accepts = arena.logical_and(inputs.fitting(options.signatures[n]), accepts);
    accepted.push_back(accepts);
    rejected.push_back(arena.logical_not(accepts));
    last_dims.push_back(has_signatures ? detail::LastDims() : detail::last_dims(env));
  }

  Comparison comparison;
  const Expr uncovered = arena.connective(detail::Kind::logical_and, rejected);
  comparison.covered = inputs.search(arena.logical_and(inputs.familiar(), uncovered), Truth::no);
  for (std::size_t a = 0; a < variants.size(); ++a) {
    for (std::size_t b = a + 1; b < variants.size(); ++b) {
      Comparison::Pair pair{a, b,
                            inputs.search(arena.logical_and(accepted[a], rejected[b]), Truth::no),
                            inputs.search(arena.logical_and(accepted[b], rejected[a]), Truth::no),
                            inputs.search(arena.logical_and(accepted[a], accepted[b]), Truth::yes)};
      if (detail::ranks_may_differ(last_dims[a], last_dims[b])) {
        for (Comparison::Answer* answer : {&pair.first_implies_second, &pair.second_implies_first,
                                           &pair.overlap, &comparison.covered}) {
          detail::doubt(*answer);
        }
      }
      comparison.pairs.push_back(std::move(pair));
    }
  }
  return comparison;
}

}  // namespace symshape
