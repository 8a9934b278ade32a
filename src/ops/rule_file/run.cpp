// Runs a written rule on the arguments of a call.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <symshape/operator_parts.hpp>

#include "ops/rule_file/functions.hpp"
#include "ops/rule_file/results.hpp"
#include "ops/rule_file/syntax.hpp"
#include "ops/stack_scopes.hpp"

namespace symshape::rule_file {
namespace {

/// Each term that is evaluated is a step, and so is each item in its value.
constexpr std::int64_t kMostSteps = 100'000;

std::int64_t weight_of(const Value& value) {
  std::int64_t weight = 1;
  for (const Value& item : value.is_list() ? value.as_list() : Arguments()) {
    weight += weight_of(item);
  }
  return weight;
}

Values items_of(const Value& list) { return {list.as_list().begin(), list.as_list().end()}; }

SymBool counts_as_true(const Value& value) {
  if (value.is_list()) return !value.as_list().empty();
  return value.is_none() ? SymBool(false) : truth(value);
}

class RuleRun {
 public:
  RuleRun(const WrittenRule& rule, OpContext& op) : rule_(rule), op_(op), env_(op.env()) {
    for (std::size_t i = 0; i < rule.parameters.size(); ++i) {
      variables_[rule.parameters[i].name] = op.arguments()[i];
    }
  }

  Value results() {
    for (const Statement& statement : rule_.statements) execute(statement);
    if (!rule_.returned) return {};
    return placed([&] {
      const Value returned = evaluate(*rule_.returned);
      offset_ = rule_.returned->offset;
      return as_results(op_, returned);
    });
  }

  SymInt flops(const Term& count, const Value& result) {
    for (const Statement& statement : rule_.statements) {
      if (statement.kind != Statement::Kind::require && !statement.depends_on_data) {
        execute(statement);
      }
    }
    variables_.emplace(kResultName, result);
    return placed([&] { return evaluate(count).as_int(); }).as_int();
  }

 private:
  /// Adds to an error the place in the file that was being evaluated.
  template <class Work>
  Value placed(Work work) {
    try {
      return work();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::data_dependent) throw;  // It says who asked.
      throw Error(error.kind(),
                  fmt::format("{}\n  in the rule at {}", error.what(), rule_.file->place(offset_)));
    }
  }

  void execute(const Statement& statement) {
    placed([&] {
      const Value value = evaluate(statement.value);
      const Value index = evaluate(statement.index);
      offset_ = statement.offset;
      if (statement.kind == Statement::Kind::require) {
        op_.require(counts_as_true(value), "{}", statement.message);
      } else {
        assign(statement, index, value);
      }
      return Value();
    });
  }

  void assign(const Statement& statement, const Value& index, const Value& value) {
    const std::vector<std::string>& names = statement.names;
    if (statement.kind == Statement::Kind::assign) {
      variables_[names[0]] = value;
    } else if (statement.kind == Statement::Kind::set_item) {
      Values items = items_of(counted(variables_[names[0]]));
      items[place_in(items, index)] = value;
      variables_[names[0]] = std::move(items);
    } else {
      op_.require(value.as_list().size() == names.size(), "{} must have {} items", value,
                  names.size());
      for (std::size_t i = 0; i < names.size(); ++i) variables_[names[i]] = value.as_list()[i];
    }
  }

  void spend(std::int64_t steps) {
    if (steps > steps_left_) throw Error(ErrorKind::limit, "a rule takes at most 100,000 steps");
    steps_left_ -= steps;
  }

  Value counted(Value value) {
    spend(weight_of(value));
    return value;
  }

  Value evaluate(const Term& term) {
    switch (term.kind) {
      case Term::Kind::constant:
        return counted(term.constant);
      case Term::Kind::variable:
        return counted(variables_[term.words[0]]);
      case Term::Kind::comprehension:
        return counted(go_through(term));
      case Term::Kind::conditional: {
        const Value condition = evaluate(term.operands[0]);
        offset_ = term.offset;
        return evaluate(term.operands[op_.guard(counts_as_true(condition)) ? 1 : 2]);
      }
      default:
        break;
    }
    if (term.operation == Arithmetic::logical_and || term.operation == Arithmetic::logical_or) {
      return connect(term);
    }
    Values operands;
    for (const Term& operand : term.operands) {
      const Value value = evaluate(operand);
      const Arguments items =
          operand.kind == Term::Kind::starred ? value.as_list() : Arguments(&value, 1);
      operands.insert(operands.end(), items.begin(), items.end());
    }
    offset_ = term.offset;
    return counted(apply(term, operands));
  }

  Value apply(const Term& term, const Values& x) {
    switch (term.kind) {
      case Term::Kind::starred:
        return x[0];
      case Term::Kind::index:
        return x[0].as_list()[place_in(x[0].as_list(), x[1])];
      case Term::Kind::slice:
        return sliced(x[0].as_list(), x[1], x[2]);
      case Term::Kind::arithmetic:
        return x[0].is_list() && x.size() == 2 ? on_list(term.operation, x[0], x[1])
                                               : compute(env_, term.operation, x);
      case Term::Kind::comparison: {
        SymBool all = true;
        for (std::size_t i = 0; i < term.words.size(); ++i) {
          all = all && related(term.words[i], x[i], x[i + 1]);
        }
        return all;
      }
      case Term::Kind::function:
        return term.function->run(op_, x);
      case Term::Kind::call:
        return call(term, x);
      default:
        return x;
    }
  }

  /// As in Python it gives an operand, and the second needs a value only where the first does not
  /// decide.
  Value connect(const Term& term) {
    const bool is_and = term.operation == Arithmetic::logical_and;
    Value first = evaluate(term.operands[0]);
    offset_ = term.offset;
    const bool is_condition = first.kind() == Value::Kind::boolean;
    const SymBool undecided = is_and ? counts_as_true(first) : !counts_as_true(first);
    if (op_.proves(!undecided)) return is_condition ? Value(!is_and) : first;
    std::optional<ShapeEnv::Assume> assume;
    if (!undecided.is_concrete()) assume.emplace(env_, undecided);
    Value second = evaluate(term.operands[1]);
    assume.reset();
    offset_ = term.offset;
    if (!is_condition || second.kind() != Value::Kind::boolean) {
      return op_.guard(undecided) ? second : first;
    }
    return is_and ? undecided && second.as_bool() : !undecided || second.as_bool();
  }

  Values go_through(const Term& loop) {
    const Value list = evaluate(loop.operands[0]);
    offset_ = loop.offset;
    const std::string_view name = loop.words[0];
    auto shadowed = variables_.extract(name);
    Values made;
    for (const Value& item : list.as_list()) {
      variables_[name] = item;
      made.push_back(evaluate(loop.operands[1]));
    }
    variables_.erase(name);
    variables_.insert(std::move(shadowed));
    return made;
  }

  std::size_t place_in(Arguments items, const Value& index) const {
    const std::int64_t place = env_.guard(index.as_int());
    const std::int64_t count = std::ssize(items);
    op_.require(-count <= place && place < count, "a list of {} has no item {}", count, place);
    return static_cast<std::size_t>(place < 0 ? place + count : place);
  }

  Values sliced(Arguments items, const Value& start, const Value& stop) const {
    const std::int64_t count = std::ssize(items);
    const auto end = [&](const Value& given, std::int64_t usual) {
      const std::int64_t place = given.is_none() ? usual : env_.guard(given.as_int());
      return std::clamp<std::int64_t>(place < 0 ? place + count : place, 0, count);
    };
    const std::int64_t first = end(start, 0);
    return {items.begin() + first, items.begin() + std::max(first, end(stop, count))};
  }

  Values on_list(Arithmetic operation, const Value& list, const Value& other) {
    if (operation == Arithmetic::add) {
      Values joined = items_of(list);
      joined.insert(joined.end(), other.as_list().begin(), other.as_list().end());
      return joined;
    }
    if (operation != Arithmetic::mul) {
      throw Error(ErrorKind::invalid_argument, "lists can only be added, or repeated with `*`");
    }
    Values repeated;
    for (std::int64_t left = env_.guard(other.as_int()); left > 0; --left) {
      spend(weight_of(list));
      repeated.insert(repeated.end(), list.as_list().begin(), list.as_list().end());
    }
    return repeated;
  }

  SymBool same(const Value& a, const Value& b) {
    spend(1);
    if (a.is_number() && b.is_number()) return truth(compute(env_, Arithmetic::eq, Values{a, b}));
    if (a.kind() != b.kind()) return false;
    if (a.is_tensor()) throw Error(ErrorKind::invalid_argument, "tensors cannot be compared");
    if (!a.is_list()) return a.str() == b.str();
    SymBool all = a.as_list().size() == b.as_list().size();
    for (std::size_t i = 0; i < a.as_list().size() && !all.is(false); ++i) {
      all = all && same(a.as_list()[i], b.as_list()[i]);
    }
    return all;
  }

  SymBool related(std::string_view relation, const Value& a, const Value& b) {
    if (relation == "==" || relation == "is") return same(a, b);
    if (relation == "!=" || relation == "is not") return !same(a, b);
    if (relation.ends_with("in")) {
      SymBool found = false;
      for (const Value& item : b.as_list()) found = found || same(a, item);
      return relation == "in" ? found : !found;
    }
    const Values rising = relation.starts_with('<') ? Values{a, b} : Values{b, a};
    return truth(compute(env_, relation.ends_with('=') ? Arithmetic::le : Arithmetic::lt, rising));
  }

  Value call(const Term& term, Arguments arguments) {
    const std::size_t positional = arguments.size() - term.words.size();
    std::vector<NamedValue> named;
    for (std::size_t i = 0; i < term.words.size(); ++i) {
      named.push_back({term.words[i], arguments[positional + i]});
    }
    Context& context = FormulaContext::dispatcher_of(op_);
    Modes modes = context.modes();
    modes.grad = false;
    const Context::ModeScope scope(context, modes);
    const detail::WithoutInterpreters bare(context);
    return context.call(*term.op, term.op->bind(arguments.first(positional), named));
  }

  const WrittenRule& rule_;
  OpContext& op_;
  ShapeEnv& env_;
  std::map<std::string_view, Value> variables_;
  std::size_t offset_ = rule_.offset;
  std::int64_t steps_left_ = kMostSteps;
};

}  // namespace

Value run_written(const WrittenRule& rule, OpContext& op) { return RuleRun(rule, op).results(); }

SymInt count_flops(const WrittenRule& rule, OpContext& op, const Value& result) {
  return RuleRun(rule, op).flops(rule.flops.value(), result);
}

}  // namespace symshape::rule_file
