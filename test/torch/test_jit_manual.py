"""The examples of docs/jit.md."""

import torch

import symshape


def test_a_size_that_changes():
    @symshape.jit
    def centre(x):
        return x - x.sum(0) / x.size(0)

    for rows in (4, 5, 6):
        centre(torch.randn(rows, 8))

    first, second = centre.compilations
    assert "L['x'].size(0)" in second.reasons[0]  # Why the first graph did not fit 5 rows.
    assert [node.name for node in second.graph.nodes] == ["sum", "div", "sub"]


def test_a_model():
    model = symshape.jit(torch.nn.LSTM(4, 8), fullgraph=True)
    output, (hidden, cell) = model(torch.randn(5, 3, 4))
    output.sum().backward()
    assert all(weight.grad is not None for weight in model.parameters())
    assert model.eval() is model and "weight_ih_l0" in model.state_dict()


def test_a_changed_class_attribute():
    class Settings:
        gain = 2

    seen = []

    @symshape.jit
    def amplify(x):
        y = x * Settings.gain
        seen.append(y)
        return y.sum()

    assert amplify(torch.ones(3)) == 6
    Settings.gain = 5
    assert amplify(torch.ones(3)) == 15
    assert len(seen) == 2


def test_a_call_that_runs_eagerly():
    @symshape.jit
    def flip(x):
        return x if x.sum().item() > 0 else -x

    assert flip(-torch.ones(2)).tolist() == [1, 1]
    (record,) = flip.compilations
    assert record.graph is None
    assert "line" in record.fallback  # The reason, and the file and line of each call.


def test_a_backend():
    def counting(graph, example_inputs):
        counts.append(len(graph.nodes))
        return graph.replay()

    counts = []
    symshape.jit(lambda x: x.sin() + 1, backend=counting)(torch.ones(3))
    assert counts == [2]
