#include "guards/check_plan.hpp"

#include <unordered_map>
#include <unordered_set>

#include "env/access.hpp"
#include "env/final_lists.hpp"

namespace symshape::detail {
namespace {

using runtime::Op;

/// Finds sources in a signature.
class Inputs {
 public:
  explicit Inputs(const Signature& signature) : signature_(signature) {
    places_.reserve(signature.tensors.size() + signature.ints.size() + signature.floats.size());
    for (std::uint32_t i = 0; i < signature.tensors.size(); ++i) {
      const Signature::Tensor& tensor = signature.tensors[i];
      if (tensor.source && tensor.rank < 0) {
        throw Error(ErrorKind::invalid_argument,
                    "`" + tensor.source.str() + "` has a negative rank");
      }
      if (tensor.source) tensors_.emplace(tensor.source, i);
    }
    for (std::uint32_t i = 0; i < signature.ints.size(); ++i)
      add(signature.ints[i].source, {Op::load_int, i});
    for (std::uint32_t i = 0; i < signature.floats.size(); ++i)
      add(signature.floats[i], {Op::load_float, i});
  }

  std::optional<Place> find(const Source& source, Type type) const {
    const std::optional<Place> place = find(source);
    if (place && (place->load == Op::load_float) != (type == Type::real)) {
      throw Error(ErrorKind::invalid_argument, "the signature gives `" + source.str() + "` as " +
                                                   (type == Type::real ? "an integer" : "a float"));
    }
    return place;
  }

 private:
  void add(const Source& source, Place place) {
    if (source) places_.emplace(source, place);
  }

  std::optional<Place> find(const Source& source) const {
    if (const auto found = places_.find(source); found != places_.end()) return found->second;
    const auto tensor = tensors_.find(source.parent());
    if (tensor == tensors_.end()) return std::nullopt;
    const Source::Step step = source.step();
    if (step == Source::Step::storage_offset) return Place{Op::load_offset, tensor->second};
    if (step != Source::Step::size && step != Source::Step::stride) return std::nullopt;
    const std::int64_t rank = signature_.tensors[tensor->second].rank;
    const std::int64_t dim = source.number() < 0 ? source.number() + rank : source.number();
    if (dim < 0 || dim >= rank) return std::nullopt;
    return Place{step == Source::Step::size ? Op::load_size : Op::load_stride, tensor->second,
                 static_cast<std::uint32_t>(dim)};
  }

  const Signature& signature_;
  std::unordered_map<Source, std::uint32_t> tensors_;
  std::unordered_map<Source, Place> places_;
};

[[noreturn]] void throw_missing(const Source& source) {
  throw Error(ErrorKind::invalid_argument, "the signature does not supply `" + source.str() + "`");
}

std::optional<Place> place_of(const SymbolEntry& entry, const Inputs& inputs,
                              const CheckPlan& plan) {
  const Type type = entry.node->type;
  if (const auto place = inputs.find(input_source(entry), type)) return place;
  for (const CheckPlan::Equality& equality : plan.equalities) {
    if (equality.value == entry.node) return equality.place;
  }
  return inputs.find(Source::named(entry.info.name), type);
}

/// Adds the reads, the bounds, `guards` and the options to a plan that has its equalities.
/// With `needs_hinted`, a hinted symbol must be supplied even if only its bounds speak of it.
CheckPlan complete(Env& env, CheckPlan plan, const Inputs& inputs, const std::vector<Guard>& guards,
                   const CompileOptions& options, bool needs_hinted) {
  std::vector<CheckPlan::Condition> conditions;
  std::vector<Expr> used;
  for (const std::vector<Guard>* list : {&guards, &options.extra_guards}) {
    for (const Guard& guard : *list) {
      conditions.push_back(
          {env.resolve_aliases(SymAccess::holds(env, guard.condition)), guard.origin});
      collect_symbols(conditions.back().expr, used);
    }
  }
  for (const SymInt output : options.outputs) {
    plan.outputs.push_back(env.resolve_aliases(SymAccess::node(env, output)));
    collect_symbols(plan.outputs.back(), used);
  }
  for (const CheckPlan::Equality& equality : plan.equalities) collect_symbols(equality.value, used);

  std::unordered_set<Expr> unread(used.begin(), used.end());
  for (const SymbolEntry& entry : env.symbols().entries()) {
    if (entry.is_hidden()) continue;
    const bool is_used = unread.erase(entry.node) > 0;
    const std::optional<Place> place = place_of(entry, inputs, plan);
    if (!place && (is_used || (needs_hinted && entry.role != SymbolRole::unbacked))) {
      throw_missing(input_source(entry));
    }
    if (!place) continue;
    plan.reads.push_back({entry.node, *place});
    for (const Expr bound : declared_bounds(env, entry.node)) {
      plan.conditions.push_back({bound, "the declared bounds"});
    }
  }
  if (!unread.empty()) {
    throw Error(ErrorKind::misuse,
                "a guard or an output has an ephemeral symbol, or one that was rolled back");
  }
  plan.conditions.insert(plan.conditions.end(), conditions.begin(), conditions.end());
  return plan;
}

}  // namespace

CheckPlan plan_guards(Env& env, const Signature& signature, const CompileOptions& options) {
  const Inputs inputs(signature);
  CheckPlan plan;
  for (const auto& [source, value] : final_bindings(env)) {
    const std::optional<Place> place = inputs.find(source, Type::integer);
    if (!place) throw_missing(source);
    plan.equalities.push_back({*place, value, source});
  }
  return complete(env, std::move(plan), inputs, final_guards(env), options, true);
}

CheckPlan plan_asserts(Env& env, const Signature& signature, const CompileOptions& options) {
  return complete(env, {}, Inputs(signature), final_asserts(env), options, false);
}

}  // namespace symshape::detail
