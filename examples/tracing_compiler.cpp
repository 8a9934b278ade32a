// A tracing compiler in miniature. It traces a model once for each class of inputs, and finds the
// right trace for a call by its compiled guards.

#include <cstdio>
#include <memory>
#include <symshape/symshape.hpp>

using namespace symshape;

namespace {

/// The user's program, which branches on a size.
Values model(Context& context, const Values& inputs) {
  Value x = context.call("aten.relu", {inputs[0]});
  if (context.env().guard(x.as_tensor().size(0) % 2 == 0)) {
    x = context.call("aten.view", {x, list({2, -1})});
  }
  return {context.call("aten.sum.dim_IntList", {x, list({-1})})};
}

class Compiler {
 public:
  /// The code for a contiguous matrix of these sizes.
  const std::string& code_for(std::int64_t rows, std::int64_t columns) {
    const std::int64_t sizes[] = {rows, columns};
    const std::int64_t strides[] = {columns, 1};
    const TensorRecord record{.sizes = sizes, .strides = strides, .rank = 2};
    const Call call{.tensors = {&record, 1}};

    const Variant* variant = cache_.find(call);
    if (variant == nullptr) {
      for (const GuardFailure& miss : cache_.explain_miss(call)) {
        std::printf("  missed: %s\n", miss.str().c_str());
      }
      variant = compile(rows, columns);
    }
    if (variant == nullptr) throw Error(ErrorKind::limit, "too many variants");
    return *std::static_pointer_cast<std::string>(variant->payload);
  }

  std::size_t compilations() const { return cache_.size(); }

 private:
  const Variant* compile(std::int64_t rows, std::int64_t columns) {
    ShapeEnv env;
    Context context(env);
    const Source x = Source::named("x");
    const Layout layout =
        dense_layout({env.new_size(SizePolicy::dynamic, {.hint = rows, .source = x.size(0)}),
                      env.new_size(SizePolicy::dynamic, {.hint = columns, .source = x.size(1)})});
    for (std::int64_t d = 0; d < 2; ++d) env.bind(x.stride(d), layout.strides[d]);

    const Recording trace = record(context, model, {Tensor(layout, DType::float32)});
    return cache_.add(compile_guards(env, {.tensors = {{.source = x, .rank = 2}}}),
                      std::make_shared<std::string>(str(trace)));
  }

  VariantCache cache_;
};

}  // namespace

int main() {
  Compiler compiler;
  for (const int rows : {4, 10, 7, 9}) {
    std::printf("%d rows\n", rows);
    std::printf("%s\n", compiler.code_for(rows, 3).c_str());
  }
  std::printf("%zu compilations\n", compiler.compilations());
  return compiler.compilations() == 2 ? 0 : 1;
}
