import runpy
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from symshape.torch import explain


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, y=None):
        return self.function(x) if y is None else self.function(x, y)


def findings_of(function, shape, dims):
    explanation = explain(Calling(function), (torch.ones(shape),), (dims,))
    return {finding.condition: finding for finding in explanation.findings}


def summary(finding):
    return finding.kind, finding.cause, finding.line and finding.line.line, finding.needed


def test_each_limit_has_its_line_and_says_whether_the_graph_needs_it():
    def model(x):
        scale = 1 / len(x)
        if x.size(1) > 4:
            x = x * scale
        return x.view(x.size(0), x.size(1), -1, 3)

    found = findings_of(model, (7, 6, 9), [Dim.AUTO] * 3)
    assert summary(found["x.size(0) == 7"]) == ("fixed", "model", "scale = 1 / len(x)", False)
    assert summary(found["x.size(1) >= 5"]) == ("range", "model", "if x.size(1) > 4:", False)
    view = "return x.view(x.size(0), x.size(1), -1, 3)"
    assert summary(found["x.size(2) % 3 == 0"]) == ("guard", "operator", view, True)
    assert "aten.view" in found["x.size(2) % 3 == 0"].graph_guards[0].origin
    # PyTorch treats a dimension of size 1 apart, and the graph does not.
    others = [each for each in found.values() if each.line.line == view and each.needed is False]
    assert "the graph does not need it" in str(others[0])


def test_a_size_that_a_layer_fixes_is_needed_and_has_the_users_line():
    layer = nn.Linear(8, 2)

    def model(x):
        return layer(x)

    found = findings_of(model, (3, 8), {0: Dim.AUTO, 1: Dim.AUTO})
    assert list(found) == ["x.size(1) == 8"]
    assert summary(found["x.size(1) == 8"]) == ("fixed", "operator", "return layer(x)", True)
    assert found["x.size(1) == 8"].stack[-1].filename.endswith("linear.py")


def test_sizes_that_no_line_fixes_say_why():
    found = findings_of(lambda x: x @ torch.ones(8, 2), (1, 5, 8), {0: Dim.AUTO})
    assert summary(found["x.size(0) == 1"]) == ("fixed", "example", None, False)
    assert summary(found["x.size(1) == 5"]) == ("fixed", "not marked", None, False)
    assert summary(found["x.size(2) == 8"]) == ("fixed", "not marked", None, True)


@pytest.mark.parametrize("dim", [Dim("batch"), Dim.DYNAMIC])
def test_dynamic_shapes_that_pytorch_refuses_are_explained(dim):
    def model(x):
        return x + int(x.size(0))

    explanation = explain(Calling(model), (torch.ones(4),), ({0: dim},))
    (finding,) = explanation.findings
    assert summary(finding) == ("fixed", "model", "return x + int(x.size(0))", False)
    assert explanation.refusal and "refuses" in str(explanation)


def test_what_the_user_declared_is_no_finding():
    def model(x, y):
        return torch.stack([x, y]) if x.size(0) < 100 else x

    rows = Dim("rows", max=64)
    inputs = torch.ones(4), torch.ones(4)
    assert explain(Calling(model), inputs, ({0: rows}, {0: rows})).findings == []
    shapes = {"x": [Dim.AUTO], "y": [Dim.AUTO]}
    free = explain(Calling(model), inputs[:1], shapes, kwargs={"y": inputs[1]})
    assert {each.kind: each.needed for each in free.findings} == {"guard": True, "range": False}


def test_an_integer_input_is_a_size_too():
    def model(x, y):
        return x[:y] if y % 2 == 0 else x

    explanation = explain(Calling(model), (torch.ones(9), 4), (None, Dim.AUTO))
    found = {finding.condition: finding for finding in explanation.findings}
    assert (found["y % 2 == 0"].cause, found["y % 2 == 0"].needed) == ("model", False)


def test_the_manual_shows_what_its_example_prints(capsys, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    runpy.run_path("examples/explain_export.py")
    assert capsys.readouterr().out in Path("docs/explain.md").read_text()


def test_another_error_is_raised_and_pytorch_is_left_as_it_was():
    def model(x):
        raise ValueError("the model's own")

    before = ShapeEnv._log_guard
    with pytest.raises(ValueError, match="the model's own"):
        findings_of(model, (3,), [Dim.AUTO])
    assert ShapeEnv._log_guard is before
