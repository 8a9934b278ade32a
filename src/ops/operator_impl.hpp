#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <symshape/registry.hpp>

#include "ops/schema.hpp"

namespace symshape::detail {

struct OperatorImpl {
  OperatorImpl() = default;
  OperatorImpl(const OperatorImpl&) = delete;
  OperatorImpl& operator=(const OperatorImpl&) = delete;
  ~OperatorImpl() { delete parsed.load(); }

  static const OperatorImpl& of(const Operator& op) { return *op.impl_; }

  /// Parsed on first use: a process calls few of the built-in operators.
  const Signature& signature() const {
    const Signature* known = parsed.load(std::memory_order_acquire);
    return known != nullptr ? *known : parse();
  }
  const Signature& parse() const;

  std::string name;
  std::string schema;
  const Registry* registry = nullptr;
  Traits traits;
  TypedRule typed;
  std::shared_ptr<const BoxedRule> boxed;
  Form form = Form::plain;
  /// The operator whose rule and traits a derived form uses.
  const OperatorImpl* origin = nullptr;
  std::string twin;
  bool out_same_dtype = false;
  bool mutates_layout = false;
  mutable std::atomic<const Signature*> parsed = nullptr;
};

}  // namespace symshape::detail
