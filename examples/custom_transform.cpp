// A transform of the host's own, which writes `silu` in simpler operators.

#include <cstdio>
#include <symshape/recorder.hpp>

using namespace symshape;

class Decompose final : public Interpreter {
 public:
  std::string_view kind() const override { return "decompose"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    if (op.name() != "aten.silu.default") return context.call(op, arguments);
    const Value& x = arguments[0];
    return context.call("aten.mul.Tensor", {x, context.call("aten.sigmoid", {x})});
  }
};

Function decompose(const Function& function) {
  return [function](Context& context, const Values& inputs) {
    const InterpreterScope scope(context, std::make_shared<Decompose>());
    return function(context, inputs);
  };
}

int main() {
  ShapeEnv env;
  Context context(env);
  const Tensor x(dense_layout({env.symbol("n", {.min = 2, .hint = 8}), 3}), DType::float32);
  const Function model = [](Context& c, const Values& in) {
    return Values{c.call("aten.silu", in)};
  };

  const Recording program = record(context, decompose(vmap(model)), {x});
  std::printf("%s\n", str(program).c_str());  // A sigmoid and a product.
  return program.calls.size() == 2 ? 0 : 1;
}
