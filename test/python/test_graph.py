import pytest

import symshape
from symshape import Formula, Graph, GraphBuilder, ShapeEnv


def first_rows():
    builder = GraphBuilder()
    builder.symbol("n", min=1)
    x = builder.input("x", ["n", 8])
    builder.locate("y")
    y = builder.call("aten.sum.dim_IntList", x, [1], dtype="float64")
    builder.locate("chosen")
    chosen = builder.cond(
        Formula("n >= 3"),
        lambda: builder.call("aten.narrow", y, 0, 0, 3),
        lambda: builder.call("aten.clone", y),
    )
    return builder.finish(chosen)


def test_a_built_graph_is_walked_with_its_uses():
    total, choice = first_rows().body.nodes
    assert total.target == "aten.sum.dim_IntList" and total.named["dtype"] == "float64"
    assert choice.arguments == [Formula("n >= 3")]
    (y,) = total.results
    assert y.name == "y" and y.definition == total
    assert y.uses == [region.nodes[0] for region in choice.regions]


def test_a_graph_is_inferred_after_its_json_form():
    graph = Graph.load(first_rows().to_json().encode())
    assert str(graph) == str(first_rows())
    result = ShapeEnv().infer(graph)
    assert result.guards == []
    assert [result.outputs[0].sizes[0].evaluate(n=n) for n in (2, 7)] == [2, 3]
    assert result.value(graph.body.nodes[1].regions[0].outputs[0]).sizes == (3,)


def test_a_loop_is_added_with_its_region():
    builder = GraphBuilder()
    x = builder.input("x", [5, 2])
    rows = builder.add(
        "higher_order.map_impl", [[x]], [(1, lambda row: builder.call("aten.sum", row))], 1
    )
    assert ShapeEnv().infer(builder.finish(rows)).outputs[0].sizes == (5,)


def test_the_builder_names_what_is_wrong():
    builder = GraphBuilder()
    x = builder.input("x", [2])
    with pytest.raises(symshape.MisuseError, match="another builder"):
        GraphBuilder().call("aten.relu", x)
    builder.locate("lone")
    builder.call("aten.mm", x)
    with pytest.raises(symshape.InvalidArgumentError, match="node lone"):
        builder.finish([])
