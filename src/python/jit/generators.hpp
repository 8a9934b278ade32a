#pragma once

#include "python/jit/tracer.hpp"

namespace symshape::python::jit {

/// A generator that the trace has made. It cannot outlive the call.
class Generator final : public Variable {
 public:
  Generator(Trace& trace, Tracer& tracer, Activation activation);

  HostValue type() override { return type_; }
  bool truth() override { return true; }
  Var next() override { return send(tracer_.none); }
  Vars items() override;

  /// What it yields next, or no variable once it has returned. It first raises `thrown`, if that
  /// is a variable.
  Var send(Var value, Var thrown = {});
  /// What it has returned.
  Var result() const { return result_; }
  /// It is the model of an instance of this class, such as `zip`.
  void pass_for(HostValue type) { type_ = std::move(type); }

  /// Null while it runs, and once it has ended.
  const Activation* suspended() const { return activation_.is_suspended ? &activation_ : nullptr; }
  bool is_running() const { return is_running_; }
  /// Python runs the `finally` of a generator that is dropped, at a time that no trace knows.
  void require_nothing_left_to_run() const;
  void close();

 private:
  Tracer& tracer_;
  Activation activation_;
  HostValue type_;
  Var result_;
  Var handled_;
  bool is_running_ = false;
};

}  // namespace symshape::python::jit
