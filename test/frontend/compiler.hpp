#pragma once

#include <symshape/graph/nodes.hpp>

#include "objects.hpp"

// The small host's compiler: it traces a program, caches the variants and runs them.

namespace symshape::test {

using Lines = std::vector<std::string>;
using Counts = std::vector<int>;

struct SmallFrame final : Frame {
  HostValue root(const Source& source) const override;
  Modes modes() const override { return its_modes; }
  std::vector<LevelState> transforms() const override { return levels; }
  std::int64_t settings() const override { return its_settings; }

  Objs arguments;  ///< Named `a`, `b`, `c`.
  Members globals;
  Modes its_modes;
  std::vector<LevelState> levels;
  std::int64_t its_settings = 0;
};

/// What a program is written with.
struct Tracer {
  Var local(int position) const;
  Var global(const std::string& name) const { return trace.wrap(Source::global(name)); }
  Var operator()(const Value& constant) const { return trace.constant(constant); }
  Var mul(Var a, Var b) const { return trace.call("aten.mul.Tensor", {{a, b}}); }
  Var add(Var a, Var b) const { return trace.call("aten.add.Tensor", {{a, b}}); }
  Var sub(Var a, Var b) const { return trace.call("aten.sub.Tensor", {{a, b}}); }
  Var size(Var tensor, int dim) const { return tensor->call_method("size", {{(*this)(dim)}}); }

  Trace& trace;
};

using Program = std::function<Var(const Tracer&)>;

/// The type of a `shape`.
Obj size_class();

/// `a * 2`
Var twice(const Tracer& t);
/// `a * b`
Var product_of_two(const Tracer& t);

class Compiler {
 public:
  explicit Compiler(Program program, Options options = {});

  /// Compiles if it must, and runs.
  Obj operator()(Objs arguments);
  /// The running total of compilations after each call.
  Counts compiles(const std::vector<Objs>& calls);
  int count() const { return static_cast<int>(function.variant_count()); }
  /// Why the call breaks, or `no break`.
  std::string break_of(Objs arguments);
  /// The same graph run on to the backward block of its last autograd node.
  Objs backward(double gradient);

  const Program& program() const { return program_; }
  /// Of the variant that ran last.
  const Compiled& last() const { return *last_; }
  Lines targets() const;
  Lines argument_sources() const;

  SmallFrame frame;
  TracedFunction function;
  /// Of the last compilation.
  Lines guards;
  Lines misses;

 private:
  Obj run();
  Objs run(const Region& block, const Objs& inputs);
  Obj run(const Node& node);
  Obj read(const Operand& operand);
  Obj rebuild(const Recipe& recipe, const Objs& made, const Objs& outputs);
  void apply(const Effect& effect, const Objs& made);

  Program program_;
  std::shared_ptr<Compiled> last_;
  HostValues inputs_;
  std::map<ValueId, Obj> values_;
};

Lines targets_of(const Region& block);
bool mentions(const Lines& lines, const std::string& part);

}  // namespace symshape::test
