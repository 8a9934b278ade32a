#include <doctest/doctest.h>

#include "support/errors.hpp"
#include "support/inferred.hpp"

namespace symshape::test {
namespace {

const std::string kX = tensor_arg("x");
const std::string kY = tensor_arg("y");
const std::string kOperands = R"({"as_tensors": [{"name": "x"}]})";

/// A branch that gives `x[:length]`, and fails if `x` is shorter.
std::string first(int length) {
  return subgraph_arg({kX},
                      {node_text("torch.ops.aten.narrow.default",
                                 {kX, int_arg(0), int_arg(0), int_arg(length)}, {kY})},
                      kY);
}

std::string cond_on_size(int threshold, const std::string& then, const std::string& otherwise) {
  const std::string flag = scalar_arg("bool", "flag");
  return program_text(
      {node_text("_operator.ge", {scalar_arg("int", "size"), int_arg(threshold)}, {flag}),
       node_text("torch.ops.higher_order.cond", {flag, then, otherwise, kOperands}, {kY})});
}

std::string cond_on_data(const std::string& then, const std::string& otherwise) {
  const std::string flag = tensor_arg("flag");
  return program_text(
      {node_text("torch.ops.aten.any.default", {kX}, {flag}),
       node_text("torch.ops.higher_order.cond", {flag, then, otherwise, kOperands}, {kY})});
}

bool accepted(Inferred& run, std::int64_t n) {
  for (const Guard& guard : run.env.guards()) {
    if (!accepts(guard.condition, {{"n", n}})) return false;
  }
  return true;
}

TEST_CASE("each branch of a cond on sizes is inferred under its condition") {
  Inferred run(cond_on_size(16, first(16), first(2)));
  CHECK(run.guards().empty());
  CHECK(evaluate(run["y"].as_tensor().size(0), {{"n", 15}}) == 2);
  CHECK(evaluate(run["y"].as_tensor().size(0), {{"n", 16}}) == 16);
}

TEST_CASE("what a branch needs is guarded only where it is taken") {
  Inferred run(cond_on_size(16, first(20), first(2)));
  CHECK(accepted(run, 15));
  CHECK(!accepted(run, 16));
  CHECK(!accepted(run, 19));
  CHECK(accepted(run, 20));
}

TEST_CASE("a branch that can never run is guarded away, unless the hints take it") {
  Inferred run(cond_on_size(4, first(2), first(8)));
  CHECK(run.guards() == Texts{"x.size(0) >= 4"});
  CHECK(error_kind_of([] { Inferred bad(cond_on_size(16, first(2), first(30))); }) ==
        "invalid_argument");
}

TEST_CASE("a cond on data needs both branches to run, and gives a bounded unbacked size") {
  Inferred run(cond_on_data(first(3), first(5)));
  CHECK(run.guards() == Texts{"x.size(0) >= 5"});
  const Bounds size = run.env.bounds(run["y"].as_tensor().size(0));
  CHECK(size.min == 3);
  CHECK(size.max == 5);
}

TEST_CASE("an assertion in a branch that data may skip is no fact afterwards") {
  const std::string count = scalar_arg("int", "count");
  const std::string flag = tensor_arg("flag");
  const std::string large = scalar_arg("bool", "large");
  const std::string asserts = subgraph_arg(
      {count},
      {node_text("_operator.ge", {count, int_arg(2)}, {large}),
       node_text("torch.ops.aten._assert_scalar.default", {large, R"({"as_string": ""})"}, {})},
      count);
  Inferred run(program_text({node_text("torch.ops.aten.nonzero.default", {kX}, {kY}),
                             node_text("torch.ops.aten.sym_size.int", {kY, int_arg(0)}, {count}),
                             node_text("torch.ops.aten.any.default", {kX}, {flag}),
                             node_text("torch.ops.higher_order.cond",
                                       {flag, asserts, subgraph_arg({count}, {}, count), count},
                                       {scalar_arg("int", "result")})}));
  CHECK(run.env.known(run["count"].as_int() >= 2) == Truth::unknown);
  CHECK(run.env.asserts().size() == 1);
}

TEST_CASE("a loop must keep the sizes of what it carries") {
  const std::string flag = tensor_arg("flag");
  const std::string test =
      subgraph_arg({kX}, {node_text("torch.ops.aten.any.default", {kX}, {flag})}, flag);
  const auto loop = [&](int length) {
    return program_text(
        {node_text("torch.ops.higher_order.while_loop",
                   {test, first(length), kOperands, R"({"as_tensors": []})"}, {kY})});
  };
  CHECK(Inferred(loop(10)).guards() == Texts{"x.size(0) == 10"});
  CHECK(error_kind_of([&] { Inferred run(loop(9)); }) == "invalid_argument");
}

TEST_CASE("map and scan stack their results along the leading size") {
  Inferred run(graph_text("loops"));
  const auto sizes = [&](std::string_view name) {
    Texts texts;
    for (const SymInt size : run[name].as_tensor().sizes()) {
      texts.push_back(run.env.str(size, Naming::by_source));
    }
    return texts;
  };
  CHECK(sizes("getitem_3") == Texts{"x.size(1)"});
  CHECK(sizes("getitem_4") == Texts{"x.size(0)"});
  CHECK(run.env.hint(run["getitem_2"].as_tensor().numel()) == 30);
  CHECK(run.guards().empty());
}

TEST_CASE("autocast holds inside its wrapper, and for its device alone") {
  const Inferred run(graph_text("modes"));
  CHECK(run["getitem_2"].as_tensor().dtype() == DType::bfloat16);
  CHECK(run["matmul_1"].as_tensor().dtype() == DType::float32);
  const Inferred cuda(
      edited(graph_text("modes"), R"("as_string": "cpu")", R"("as_string": "cuda")"));
  CHECK(cuda["getitem_2"].as_tensor().dtype() == DType::float32);
}

}  // namespace
}  // namespace symshape::test
