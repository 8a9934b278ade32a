#pragma once

#include <symshape/shape_env.hpp>

#include "env/env.hpp"

namespace symshape::detail {

[[noreturn]] void throw_mixed_environments();

/// The door between the public handles and expressions.
struct SymAccess {
  static Env& env(const ShapeEnv& env) { return *env.env_; }
  /// Null for a concrete value.
  template <class Sym>
  static Env* env_of(const Sym& value) {
    return value.env_;
  }
  /// The one environment of two values, of which at least one is symbolic.
  template <class A, class B>
  static Env& env_of(const A& a, const B& b) {
    return a.env_ != nullptr ? *a.env_ : *b.env_;
  }

  /// These throw `misuse` for a value of another environment.
  static Expr node(Env& env, SymInt value) {
    return value.is_concrete() ? env.arena().integer(value.value_) : own(env, value);
  }
  static Expr node(Env& env, SymFloat value) {
    return value.is_concrete() ? env.arena().real(value.value_) : own(env, value);
  }
  /// The value of `condition` wherever `defined` holds.
  static Expr node(Env& env, SymBool condition) {
    return condition.is_concrete() ? env.arena().boolean(condition.value_) : own(env, condition);
  }
  /// Null for everywhere.
  static Expr defined(SymBool condition) {
    return condition.defined_ != 0 ? condition.env_->handles().node_of(condition.defined_)
                                   : nullptr;
  }
  /// True just where `condition` has a value and that is true.
  static Expr holds(Env& env, SymBool condition) {
    const Expr value = node(env, condition);
    return condition.defined_ != 0 ? env.arena().logical_and(defined(condition), value) : value;
  }

  template <class Sym>
  static Handles::Key key(const Sym& symbolic) {
    return symbolic.key_;
  }
  /// 0 for everywhere.
  static Handles::Key defined_key(SymBool condition) { return condition.defined_; }
  /// Makes `value` one of `copy`, which has the same keys.
  template <class Sym>
  static void rehome(Env& copy, Sym& value) {
    if (!value.is_concrete()) value.env_ = &copy;
  }

  /// These hold a constant concretely where they can.
  static SymInt make_int(Env& env, Expr node) {
    if (node->is_constant() && node->value.is_small()) return node->value.small();
    return symbolic<SymInt>(env, node);
  }
  static SymFloat make_float(Env& env, Expr node) {
    return node->is_constant() ? SymFloat(node->real) : symbolic<SymFloat>(env, node);
  }
  static SymBool make_bool(Env& env, Expr node, Expr defined = nullptr) {
    if (defined != nullptr && defined->is_true()) defined = nullptr;
    if (node->is_constant() && defined == nullptr) return node->is_true();
    auto condition = symbolic<SymBool>(env, node);
    if (defined != nullptr) condition.defined_ = env.handles().key_of(defined);
    return condition;
  }

 private:
  template <class Sym>
  static Expr own(Env& env, const Sym& value) {
    if (value.env_ != &env) throw_mixed_environments();
    return env.handles().node_of(value.key_);
  }
  template <class Sym>
  static Sym symbolic(Env& env, Expr node) {
    Sym value;
    value.env_ = &env;
    value.key_ = env.handles().key_of(node);
    return value;
  }
};

}  // namespace symshape::detail
