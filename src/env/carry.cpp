// Copies of an environment, and values that go from one environment to another.
#include <symshape/shape_env.hpp>
#include <unordered_map>

#include "env/access.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::Handles;
using detail::SymAccess;
using detail::Type;

class Carrier {
 public:
  Carrier(Env& from, Env& to)
      : from_(from), to_(to), last_shared_(to.lineage().last_shared_with(from.lineage())) {}

  Expr carry(Handles::Key key) {
    if (&from_ == &to_ || is_shared(key)) return to_.handles().node_of(key);
    return rebuilt(from_.handles().node_of(key));
  }

 private:
  bool is_shared(Handles::Key key) const {
    return last_shared_ && Handles::serial_of(key) <= *last_shared_;
  }

  Expr rebuilt(Expr node) {
    detail::Arena& arena = to_.arena();
    if (node->kind == detail::Kind::symbol) return counterpart(node);
    if (node->is_constant()) {
      if (node->type == Type::boolean) return arena.boolean(node->is_true());
      return node->type == Type::real ? arena.real(node->real) : arena.integer(node->value);
    }
    if (const auto found = done_.find(node); found != done_.end()) return found->second;
    std::vector<Expr> operands;
    operands.reserve(node->size);
    for (const Expr operand : node->operands()) operands.push_back(rebuilt(operand));
    if (node->is_group() && operands[0]->kind == detail::Kind::sum) {
      return done_[node] = arena.group(operands[0]);
    }
    return done_[node] = arena.rebuild(node, operands);
  }

  Expr counterpart(Expr symbol) {
    const detail::SymbolEntry* entry = to_.symbols().find(symbol->name());
    const auto refuse = [&](const char* why) {
      return Error(ErrorKind::invalid_argument,
                   "cannot carry the symbol `" + std::string(symbol->name()) + "` over: " + why);
    };
    if (entry == nullptr) throw refuse("this ShapeEnv has none of that name");
    if (entry->node->type != symbol->type) throw refuse("it has another type in this ShapeEnv");
    // After a copy, both pick the same names for their next symbols.
    if (last_shared_) {
      const Handles::Key key = from_.handles().key_of(symbol);
      if (!is_shared(key) || key != to_.handles().key_of(entry->node)) {
        throw refuse("the two of that name were not declared before the copy was made");
      }
    }
    return entry->node;
  }

  Env& from_;
  Env& to_;
  std::optional<std::uint64_t> last_shared_;
  std::unordered_map<Expr, Expr> done_;
};

}  // namespace

std::unique_ptr<ShapeEnv> ShapeEnv::copy() {
  auto twin = std::make_unique<ShapeEnv>(env_->options());
  twin->env_->become_copy_of(*env_);
  return twin;
}

SymInt ShapeEnv::carry(SymInt value) {
  if (value.is_concrete()) return value;
  Carrier carrier(*SymAccess::env_of(value), *env_);
  return SymAccess::make_int(*env_, carrier.carry(SymAccess::key(value)));
}

SymFloat ShapeEnv::carry(SymFloat value) {
  if (value.is_concrete()) return value;
  Carrier carrier(*SymAccess::env_of(value), *env_);
  return SymAccess::make_float(*env_, carrier.carry(SymAccess::key(value)));
}

SymBool ShapeEnv::carry(SymBool condition) {
  if (condition.is_concrete()) return condition;
  Carrier carrier(*SymAccess::env_of(condition), *env_);
  const Expr value = carrier.carry(SymAccess::key(condition));
  const Handles::Key defined = SymAccess::defined_key(condition);
  return SymAccess::make_bool(*env_, value, defined != 0 ? carrier.carry(defined) : nullptr);
}

}  // namespace symshape
