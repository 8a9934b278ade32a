import json
import math
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys

ROOT = Path(__file__).parents[2]
UNET = ROOT / "examples/models/unet.onnx"
RESNET = ROOT / "examples/models/resnet18.json.gz"
PATCHES = ROOT / "examples/models/patches.pt2"
AFTER_DRAWING = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


def written_graph(folder, calls, values=(), name="x"):
    """Of one input `float32[n, 4]`. Call `i` gives tensor `i + 1`, unless it says otherwise."""
    graph = {
        "version": 1,
        "symbols": {"n": {"min": 1, "max": None, "hint": 4}},
        "inputs": [{"ref": 0}],
        "calls": [{"result": {"ref": i + 1}, **call} for i, call in enumerate(calls)],
        "outputs": [{"ref": 0}],
        "constants": [],
        "tensors": [{"name": name, "sizes": ["n", 4], "strides": [4, 1], "dtype": "float32"}]
        + [{} for _ in calls],
        "values": list(values),
    }
    (folder / "graph.json").write_text(json.dumps(graph))
    return folder / "graph.json"


def shown_values(page):
    page.type("#search", ".")
    return dict(zip(page.texts("#matches .name"), page.texts("#matches .type"), strict=True))


def shown_number(page, selector):
    return int(page.texts(selector)[0].replace(",", ""))


@pytest.mark.parametrize(
    "model, sizes",
    [
        (UNET, [3, 48, 160]),
        (UNET, [2**53 + 1, 2**40 + 16, 16]),
        (RESNET, [5, 225, 97]),
        (PATCHES, [3, 64, 40]),
    ],
)
def test_sizes_and_costs_are_those_that_at_gives(page_of, model, sizes):
    page = page_of(model)
    answer = page.go_to(dict(zip(page.answer["symbols"], sizes, strict=False)))
    assert answer["at"]["accepted"] and "accept" in page.texts("#verdict")[0]
    for name in ("flops", "peak_bytes", "weight_bytes"):
        assert shown_number(page, "#" + name.replace("_", "-")) == answer["costs"]["at"][name]
    assert answer["costs"]["at"]["peaks"][0]["node"] in page.texts("#peak")[0]
    shown = shown_values(page)
    for name, value in answer["at"]["values"].items():
        if "sizes" in value:
            assert shown[name] == f"{value['dtype']}[{', '.join(map(str, value['sizes']))}]"
        else:
            assert shown[name] == str(value["value"])


def test_the_guard_that_rejects_is_shown_with_its_node(page_of):
    page = page_of(UNET)
    (rejected,) = page.go_to({"batch": 1, "height": 40, "width": 32})["at"]["rejected_by"]
    assert page.texts("#verdict code") == [rejected["guard"]]
    assert "at node join3" in page.texts(".guard:has(.bad) .origin")[0]
    assert page.texts("#flops") == ["not known here"]
    assert page.texts("#outputs dd") == ["float32[batch, 1, height, width]"]


def test_a_fixed_size_points_to_explain_and_the_exporters_guard_warns(page_of):
    page = page_of(RESNET)
    assert "x.size(1) = 3" in page.texts("#fixed")[0] and "explain" in page.texts("#fixed")[0]
    answer = page.go_to(dict(zip(page.answer["symbols"], [2, 8, 64], strict=True)))
    assert len(answer["at"]["exporter_rejected_by"]) == 1
    assert page.texts("#verdict.warn code") == ["x.size(2) >= 33"]
    assert shown_number(page, "#flops") == answer["costs"]["at"]["flops"]


def test_arithmetic_is_pythons(page_of, tmp_path):
    formulas = [
        "(7 - n) // 3 + n % -5 + (n * n) // (4 - 3 * n)",
        "math.floor(n * n / 7) + round(n / 2) + math.ceil((1 - n) / 3)",
        "(n ** 3 ^ n | 6) & -n >> n % 7",
        "math.trunc(math.sqrt(n) * 2.5) if n % 3 == 0 or n > 9 else abs(2 - n)",
    ]
    calls = [
        {"op": "_operator.pos", "args": [{"sym": text}], "result": {"value": i}}
        for i, text in enumerate(formulas)
    ]
    values = [{"name": f"f{i}", "type": "int"} for i in range(len(formulas))]
    page = page_of(written_graph(tmp_path, calls, values))
    for n in (1, 5, 6, 2**53 + 1, 10**25 + 3):
        page.type("#fields input", n)
        wanted = [str(eval(text, {"math": math, "n": n})) for text in formulas]
        assert list(shown_values(page).values()) == wanted


def test_the_plots_follow_the_fields(page_of):
    page = page_of(UNET)
    answer = page.go_to({"batch": 2, "height": 64, "width": 32})
    page.type("#memory", "200 kB")
    page.browser.execute_async_script(AFTER_DRAWING)
    script = "return Chart.getChart(arguments[0]).data.datasets.map((set) => set.data)"
    live, work, region = (
        page.browser.execute_script(script, f"{name}-plot") for name in ("live", "work", "region")
    )
    assert max(point["y"] for point in live[0]) == answer["costs"]["at"]["peak_bytes"]
    assert answer["costs"]["at"]["flops"] in [point["y"] for point in work[0]]
    assert all(region[:3]), "some sizes are accepted, some too large, and some rejected"
    assert "It fits" in page.texts("#fits")[0]


def test_it_works_from_the_keyboard(page_of):
    page = page_of(RESNET)
    page.all("body")[0].send_keys(Keys.TAB)
    field = page.browser.switch_to.active_element
    before = int(field.get_attribute("value"))
    field.send_keys(Keys.ARROW_UP)
    assert page.texts("#outputs dd") == [f"float32[{before + 1}, 1000]"]
    page.all("#search")[0].send_keys(Keys.TAB)
    page.browser.switch_to.active_element.send_keys(Keys.ENTER)
    page.browser.execute_async_script(AFTER_DRAWING)
    assert page.texts("#tree details[open] .name") == ["conv2d"]


def test_it_fits_a_phone_and_follows_dark_mode(page_of, browser):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    dark = [{"name": "prefers-color-scheme", "value": "dark"}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": dark})
    try:
        page = page_of(RESNET)
        page.go_to({next(iter(page.answer["symbols"])): 10**15})
        shown_values(page)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
        assert (
            page.all("body")[0].value_of_css_property("background-color") == "rgba(16, 19, 24, 1)"
        )
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_names_stay_text(page_of, tmp_path):
    name = "</script><!--<b>{{script}}&amp;\"'"
    place = {"name": name, "module": name, "stack_trace": name}
    call = {"op": "aten.view.default", "args": [{"ref": 0}, [8, -1]], **place}
    page = page_of(written_graph(tmp_path, [call], name=name))
    assert page.texts("#inputs dt") == page.texts(".origin code") == [name]
    assert list(shown_values(page)) == page.texts("#tree summary code") == [name]
    assert page.all("b") == []


def test_of_10000_nodes_only_those_asked_for_are_drawn(page_of, tmp_path):
    calls = [
        {"op": "aten.relu.default", "args": [{"ref": i}], "module": f"layer.{i // 20}"}
        for i in range(10_000)
    ]
    page = page_of(written_graph(tmp_path, calls))
    assert page.texts("#tree summary small") == ["10,000 nodes"]
    page.type("#search", "layer.499")
    assert page.texts("#found") == ["20 nodes found"]
