import gc
from pathlib import Path

import pytest

import symshape
from symshape import ShapeEnv

MODELS = Path(__file__).parents[2] / "examples/models"


def test_costs_are_formulas_that_outlive_their_inference():
    costs = ShapeEnv().infer(MODELS / "unet.onnx").costs()
    gc.collect()
    assert str(costs.peak_bytes) == "32 * batch * height * width"
    assert costs.weight_bytes == 1816 and costs.memory_notes == []
    assert (costs.peaks[0].node, costs.peaks[0].tensors) == ("join0", ["down0", "grow0", "join0"])
    assert str(sum(node.flops for node in costs.by_node())) == str(costs.flops)


def test_a_module_holds_the_modules_inside_it():
    modules = ShapeEnv().infer(MODELS / "resnet18.json.gz").costs().by_module()
    assert modules["fc"].weight_bytes == 4 * (512 * 1000 + 1000)
    assert str(modules["layer1"].flops) == str(2 * modules["layer1.0"].flops)


def test_fit_takes_sizes_by_their_sources():
    costs = ShapeEnv().infer(MODELS / "unet.onnx").costs()
    fit = costs.fit(1e6, "height", at={"image.size(0)": 1, "width": 64})
    assert (fit.size, fit.limited_by_memory) == (352, True)
    assert fit.at == {"batch": 1, "height": 352, "width": 64}
    assert (
        costs.fit(1e6, "height", at={"batch": 1, "width": 7}).limited_by.text == "width % 16 == 0"
    )
    with pytest.raises(symshape.InvalidArgumentError, match="no size `depth`"):
        costs.fit(1e6, "depth")


def test_a_plan_names_its_values_and_a_page_its_title():
    result = ShapeEnv().infer(MODELS / "unet.onnx")
    first = result.costs().plan(64).storages[0]
    assert (first.values, first.first, first.last) == (["down0"], "down0", "join0")
    assert '"title": "A U-Net"' in result.page("A U-Net", at={"height": 32})
