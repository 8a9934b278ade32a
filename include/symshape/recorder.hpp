#pragma once

#include <memory>
#include <string>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/stack.hpp>
#include <symshape/transforms.hpp>
#include <vector>

namespace symshape {

namespace transform {
class RecordingInterpreter;
}

struct RecordedCall;

/// A program of plain operators. Its edges are the tensors themselves, by identity. A tensor that
/// is no input and that no call made is a constant, or belongs to the enclosing program. It is
/// valid as long as its context.
struct Recording {
  Values inputs;
  std::vector<RecordedCall> calls;
  Values outputs;
};

/// Besides the registry's operators, `op` may be one of four that docs/transforms.md defines:
/// `symshape.vmap_call`, `symshape.backward`, `symshape.pushforward` and `symshape.apply`.
struct RecordedCall {
  const Operator* op = nullptr;
  /// One for each parameter.
  Values arguments;
  Value result;
  Modes modes;
  /// If `op` can change the layouts of the tensors that it writes, their layouts before the call.
  std::vector<Layout> earlier_layouts;
  /// For `symshape.apply`, the forward and the backward program.
  std::vector<Recording> programs;
};

/// Records the calls that reach it. Start it before the transforms, so that it sees what they make
/// of a function. A call that throws is not recorded.
class SYMSHAPE_API Recorder {
 public:
  explicit Recorder(Context& context);
  ~Recorder();

  /// The calls so far.
  const std::vector<RecordedCall>& calls() const;
  /// Hands the calls over as a program, and starts afresh.
  Recording take(const Values& inputs, const Values& outputs);

 private:
  std::shared_ptr<transform::RecordingInterpreter> interpreter_;
  InterpreterScope scope_;
};

/// The program that `function` becomes on `inputs`.
SYMSHAPE_API Recording record(Context& context, const Function& function, const Values& inputs);

/// One line for each call, as in `t2 = aten.add.Tensor(t0, t1, 1)`.
SYMSHAPE_API std::string str(const Recording& recording);
/// The form that docs/transforms.md describes, on one line.
SYMSHAPE_API std::string to_json(const Recording& recording);

}  // namespace symshape
