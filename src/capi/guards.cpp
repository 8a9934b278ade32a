#include <symshape/prove.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_proof {
  std::shared_ptr<symshape_env> env;
  Proof proof;
};

static_assert(SYMSHAPE_NOT_KNOWN == static_cast<int>(Truth::unknown));
static_assert(SYMSHAPE_EFFORT_FULL == static_cast<int>(Effort::full));
static_assert(SYMSHAPE_UNDECIDED == static_cast<int>(Verdict::unknown));

namespace {

ShapeEnv& shapes_of(symshape_env* env) { return *need(env).shapes; }

SymBool condition_in(symshape_env* env, const symshape_value* handle) {
  return value_in(need(env), handle).as_bool();
}

symshape_guards* new_guards(symshape_env* env, std::vector<Guard> list) {
  return new symshape_guards{std::move(list), env->shared_from_this()};
}

}  // namespace

symshape_status symshape_guard(symshape_env* env, const symshape_value* condition, bool* answer) {
  return give(answer, [&] { return shapes_of(env).guard(condition_in(env, condition)); });
}

symshape_status symshape_guard_int(symshape_env* env, const symshape_value* number,
                                   int64_t* answer) {
  return give(answer, [&] { return shapes_of(env).guard(value_in(*env, number).as_int()); });
}

symshape_status symshape_guard_float(symshape_env* env, const symshape_value* number,
                                     double* answer) {
  return give(answer, [&] { return shapes_of(env).guard(value_in(*env, number).as_float()); });
}

symshape_status symshape_guard_or(symshape_env* env, const symshape_value* condition, bool fallback,
                                  bool* answer) {
  return give(answer,
              [&] { return shapes_of(env).guard_or(condition_in(env, condition), fallback); });
}

symshape_status symshape_known(symshape_env* env, const symshape_value* condition,
                               symshape_truth* truth) {
  return symshape_known_with(env, condition, SYMSHAPE_EFFORT_FULL, truth);
}

symshape_status symshape_known_with(symshape_env* env, const symshape_value* condition,
                                    symshape_effort effort, symshape_truth* truth) {
  return give(truth, [&] {
    if (static_cast<unsigned>(effort) > SYMSHAPE_EFFORT_FULL) {
      throw Error(ErrorKind::invalid_argument, std::to_string(effort) + " is no effort");
    }
    return static_cast<symshape_truth>(
        shapes_of(env).known(condition_in(env, condition), static_cast<Effort>(effort)));
  });
}

symshape_status symshape_check(symshape_env* env, const symshape_value* condition) {
  return guarded([&] { shapes_of(env).check(condition_in(env, condition)); });
}

symshape_status symshape_promise(symshape_env* env, const symshape_value* condition) {
  return guarded([&] { shapes_of(env).promise(condition_in(env, condition)); });
}

symshape_status symshape_bounds(symshape_env* env, const symshape_value* integer,
                                symshape_interval* bounds) {
  return give(bounds, [&]() -> symshape_interval {
    const Bounds found = shapes_of(env).bounds(integer_of(value_in(*env, integer)));
    return {found.min.value_or(INT64_MIN), found.max.value_or(INT64_MAX), found.min.has_value(),
            found.max.has_value()};
  });
}

symshape_status symshape_simplify(symshape_env* env, const symshape_value* value,
                                  symshape_value** result) {
  return give_value(env, result, [&] {
    return std::visit([&](auto held) { return Value(env->shapes->simplify(held)); },
                      expression_of(value_in(*env, value)));
  });
}

symshape_status symshape_env_guards(symshape_env* env, symshape_guards** guards) {
  return give(guards, [&] { return new_guards(env, shapes_of(env).guards()); });
}

symshape_status symshape_env_size_guards(symshape_env* env, symshape_guards** guards) {
  return give(guards, [&] { return new_guards(env, shapes_of(env).size_guards()); });
}

symshape_status symshape_env_asserts(symshape_env* env, symshape_guards** guards) {
  return give(guards, [&] { return new_guards(env, shapes_of(env).asserts()); });
}

symshape_status symshape_minimize(symshape_env* env, symshape_value* const* conditions,
                                  size_t count, symshape_guards** guards) {
  return give(guards, [&] {
    std::vector<Guard> given;
    for (const Value& value : values_in(need(env), conditions, count))
      given.push_back({value.as_bool()});
    return new_guards(env, env->shapes->minimize(given));
  });
}

symshape_status symshape_guards_size(const symshape_guards* guards, size_t* count) {
  return give(count, [&] { return need(guards).list.size(); });
}

symshape_status symshape_guards_item(const symshape_guards* guards, size_t index, const char** text,
                                     const char** origin) {
  return give(text, [&] {
    const Guard& guard = item_at(need(guards).list, index);
    if (origin != nullptr) *origin = guard.origin.c_str();
    return guard.text.c_str();
  });
}

symshape_status symshape_guards_condition(const symshape_guards* guards, size_t index,
                                          symshape_value** condition) {
  return give_value(env_of(guards), condition,
                    [&] { return item_at(guards->list, index).condition; });
}

symshape_status symshape_guards_layout_only(const symshape_guards* guards, size_t index,
                                            bool* answer) {
  return give(answer, [&] { return item_at(need(guards).list, index).layout_only; });
}

void symshape_guards_free(symshape_guards* guards) { delete guards; }

symshape_status symshape_prove(symshape_env* env, const symshape_value* query,
                               symshape_value* const* assumptions, size_t count,
                               symshape_proof** proof) {
  return give(proof, [&] {
    ProveOptions options;
    for (const Value& value : values_in(need(env), assumptions, count)) {
      options.assumptions.push_back(value.as_bool());
    }
    return new symshape_proof{env->shared_from_this(),
                              prove(*env->shapes, condition_in(env, query), options)};
  });
}

symshape_status symshape_proof_verdict(const symshape_proof* proof, symshape_verdict* verdict) {
  return give(verdict, [&] { return static_cast<symshape_verdict>(need(proof).proof.verdict); });
}

symshape_status symshape_proof_witness(const symshape_proof* proof, bool outcome,
                                       const char* symbol, symshape_value** value) {
  return give_value(env_of(proof), value, [&] {
    const std::string_view name = text_of(symbol);
    for (const WitnessValue& entry : outcome ? proof->proof.true_at : proof->proof.false_at) {
      if (entry.name == name) return std::visit([](auto held) { return Value(held); }, entry.value);
    }
    throw Error(ErrorKind::invalid_argument, "the proof has no value for " + std::string(name));
  });
}

void symshape_proof_free(symshape_proof* proof) { delete proof; }
