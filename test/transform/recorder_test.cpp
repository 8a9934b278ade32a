#include <doctest/doctest.h>

#include "support/transforms.hpp"

namespace symshape::test {

TEST_CASE_FIXTURE(Calls, "a call that throws is not recorded") {
  Recorder recorder(context);
  const Tensor input = tensor({2, 3});
  CHECK(error_kind_of([&] { run("mm", {input, input}); }) == "invalid_argument");
  const Tensor output = run("sin", {input});
  CHECK(operators_of(recorder.take({input}, {output})) == "sin");
  CHECK(recorder.calls().empty());
}

TEST_CASE_FIXTURE(Calls, "the JSON form gives each tensor the layout that it first had") {
  const Recording recording = record(context, chain({"t_"}), {tensor({symbol("n", 3), 4})});
  CHECK(
      to_json(recording) ==
      R"j({"version": 1, "symbols": {"n": {"min": 2, "max": null, "hint": 3, "source": "t0.size(0)"}}, )j"
      R"("inputs": [{"ref": 0}], "calls": [{"op": "aten.t_.default", "args": [{"ref": 0}], )"
      R"("kwargs": {}, "result": {"ref": 0}}], "outputs": [{"ref": 0}], "tensors": [{"sizes": )"
      R"(["n", 4], "strides": [4, 1], "storage_offset": 0, "dtype": "float32", "device": "cpu"}]})");
}

TEST_CASE_FIXTURE(Calls, "a tensor that outlived its grad is recorded as its content") {
  Tensor kept;
  const Function function = [&](Context& c, const Values& in) {
    {
      const GradScope scope(c);
      kept = aten(c, "sin", {scope.wrap(in[0].as_tensor(), true)});
    }
    return Values{aten(c, "cos", {kept}), kept};
  };
  CHECK(str(record(context, function, {tensor({2})})) ==
        "inputs t0\nt1 = aten.sin.default(t0)\nt2 = aten.cos.default(t1)\nreturn t2, t1\n");
}

}  // namespace symshape::test
