// Chains of operators under transforms. Each call starts as a plausible one, and then some of its
// arguments are spoilt.

#include <symshape/recorder.hpp>
#include <symshape/registry.hpp>

#include "crossref/random_call.hpp"
#include "crossref/random_tensor.hpp"
#include "fuzz/choices.hpp"
#include "fuzz/oracles.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {
namespace {

class TensorCalls {
 public:
  explicit TensorCalls(std::string_view input)
      : choices_(input), env_({.use_smt = false}), context_(env_) {}

  void run() {
    try {
      declare_sizes();
      while (!choices_.empty() && calls_ < 8) choices_.one_in(3) ? transform() : call();
      require_guards_hold_at_hints(env_);
    } catch (const Fault& fault) {
      throw Fault(fault.what() + ("\nafter:\n" + log_));
    }
  }

 private:
  void declare_sizes() {
    for (SymInt& size : sizes_) {
      const std::size_t choice = choices_.below(64);
      const auto hint = static_cast<std::int64_t>(choice % 8);
      if (choice < 24) {
        size = hint;
      } else if (choice < 58) {
        size = env_.symbol("", {.min = std::min<std::int64_t>(hint, 2), .hint = hint});
      } else {
        size = env_.unbacked("", {.min = 0});
      }
    }
  }

  Tensor any_tensor() {
    if (!tensors_.empty() && choices_.one_in(2)) return choices_.among(tensors_);
    Dims sizes(static_cast<std::int64_t>(choices_.below(6)));
    for (SymInt& size : sizes) {
      size = choices_.one_in(6) ? std::max<std::int64_t>(choices_.integer(), 0)
                                : choices_.among(sizes_);
    }
    test::Dice dice(choices_.below(256));
    using enum DType;
    const DType dtype = dice.pick({float32, float32, float64, int64, boolean, complex64, uint8});
    Tensor tensor(test::random_layout(sizes, dice), dtype);
    if (dtype == float32 && dice.chance(30)) tensor.set(TensorFlag::requires_grad);
    return tensor;
  }

  Value spoilt(const Value& value) {
    if (choices_.one_in(16)) return choices_.pick<Value>({{}, 0, 0.5, "", Values()});
    if (value.is_tensor()) return any_tensor();
    if (value.kind() == Value::Kind::floating) return choices_.real();
    if (value.kind() == Value::Kind::boolean) return !value.as_bool();
    if (!value.is_list()) {
      return choices_.one_in(8) ? choices_.among(sizes_) : SymInt(choices_.integer());
    }
    Values items(value.as_list().begin(), value.as_list().end());
    if (items.empty() || choices_.one_in(3)) {
      items.resize(choices_.below(8), items.empty() ? Value(1) : Value(items.back()));
    } else {
      Value& item = items[choices_.below(items.size())];
      item = spoilt(item);
    }
    return items;
  }

  Values arguments_for(const Operator& op) {
    test::Dice dice(choices_.below(1 << 16));
    const bool chained = !tensors_.empty() && !choices_.one_in(4);
    Values arguments =
        test::RandomCall(op, dice).arguments(sizes_, chained ? tensors_.back() : Tensor());
    for (std::size_t left = choices_.below(4); left > 0 && !arguments.empty(); --left) {
      Value& argument = arguments[choices_.below(arguments.size())];
      argument = spoilt(argument);
    }
    std::vector<NamedValue> named;
    for (const Parameter& parameter : op.parameters()) {
      named.push_back({parameter.name, arguments[named.size()]});
    }
    return op.bind({}, named);
  }

  void call() {
    static const std::vector<const Operator*> operators = Registry::aten().operators();
    ++calls_;
    const Operator& op = *choices_.among(operators);
    Values arguments;
    if (!succeeds([&] { arguments = arguments_for(op); })) return;
    log_ += op.name() + Value(arguments).str() + "\n";
    Value result;
    if (!succeeds_or_leaves_no_trace(env_, [&] { result = context_.call(op, arguments); })) return;
    for_each_tensor(result, [&](const Tensor& tensor) {
      require(tensor.sizes().size() == tensor.strides().size(), "each size has a stride");
      for (const SymInt size : tensor.sizes()) {
        require(env_.hint(size >= 0) != false, "no size is negative", tensor.str());
      }
      tensors_.push_back(tensor);
    });
  }

  Function transformed(Function function) {
    const std::size_t choice = choices_.below(8);
    log_ += "transform " + std::to_string(choice) + "\n";
    if (choice == 0) return grad(std::move(function));
    if (choice == 1) return jacrev(std::move(function));
    if (choice == 2) return jacfwd(std::move(function));
    if (choice == 3) return functionalize(std::move(function));
    if (choice == 4) return functionalize(std::move(function), Removal::mutations_and_views);
    const auto dim = [&] { return choices_.pick<BatchDims>({{0}, {0}, {1}, {-1}, {{}}, {9}}); };
    return vmap(std::move(function), {dim(), dim(), static_cast<Randomness>(choice - 5)});
  }

  void transform() {
    Function function = [&](Context&, const Values& inputs) {
      tensors_.push_back(inputs.at(0).as_tensor());
      for (std::size_t left = 1 + choices_.below(3); left > 0; --left) call();
      return Values{tensors_.back()};
    };
    for (std::size_t left = 1 + choices_.below(2); left > 0; --left) {
      function = transformed(std::move(function));
    }
    const Tensors outer = tensors_;
    succeeds([&] {
      const Recording recording = record(context_, function, {any_tensor()});
      log_ += str(recording);
      to_json(recording);
    });
    require(context_.stack().empty(), "a transform leaves the stack as it was");
    // Otherwise its wrappers escape, as a careless host lets them.
    if (!choices_.one_in(8)) tensors_ = outer;
  }

  Choices choices_;
  ShapeEnv env_;
  Context context_;
  test::Sizes sizes_;
  Tensors tensors_;
  std::size_t calls_ = 0;
  std::string log_;
};

}  // namespace

void fuzz_tensor_calls(std::string_view input) {
  succeeds([&] { TensorCalls(input).run(); });
}

}  // namespace symshape::fuzz
