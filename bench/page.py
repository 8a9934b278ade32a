#!/usr/bin/env python3
"""Times the report page of a model of 10,000 nodes in a headless Chromium, which Selenium drives.

*Open* runs from the start of loading to the first frame with all plots, and its target is 2 s.
*Change* runs from a new value in a field to the frame with the new figures and plots. Each is the
CPU time of the page's whole process, as the median of three. Opening is also timed by the clock.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from common import arguments, command, report, run
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

NODES = 10_000
FLAGS = "--headless --disable-gpu --disable-background-networking --disable-component-update"
UNTIL_FRAME = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
CHANGE = """const field = document.querySelector("#fields input");
field.value = Number(field.value) + 1; field.dispatchEvent(new Event("input"));"""


def blocks() -> dict[str, Any]:
    """Of five nodes, each block a module: `x + softmax(x @ x.mT) @ x`."""
    calls = []
    for x in range(0, NODES, 5):
        block: list[tuple[str, list[Any]]] = [
            ("transpose.int", [{"ref": x}, 1, 2]),
            ("bmm", [{"ref": x}, {"ref": x + 1}]),
            ("softmax.int", [{"ref": x + 2}, 2]),
            ("bmm", [{"ref": x + 3}, {"ref": x}]),
            ("add.Tensor", [{"ref": x + 4}, {"ref": x}]),
        ]
        for i, (name, operands) in enumerate(block):
            place = {"module": f"layers.{x // 5}", "result": {"ref": x + i + 1}}
            calls.append({"op": f"aten.{name}", "args": operands, **place})
    first = {"name": "x", "sizes": ["batch", "seq", 64], "strides": ["64 * seq", 64, 1]}
    return {
        "version": 1,
        "symbols": {"batch": {"min": 2, "hint": 8}, "seq": {"min": 2, "hint": 512}},
        "inputs": [{"ref": 0}],
        "calls": calls,
        "outputs": [{"ref": NODES}],
        "constants": [],
        "tensors": [{**first, "dtype": "float32"}] + [{}] * NODES,
    }


def cpu_seconds(browser: Any) -> float:
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")


def main() -> None:
    args = arguments(__doc__).parse_args()
    options = webdriver.ChromeOptions()
    for flag in FLAGS.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    service = Service(shutil.which("chromedriver"))
    opens, walls, changes = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        graph, page = Path(folder, "graph.json"), Path(folder, "report.html")
        blank = Path(folder, "blank.html")
        blank.touch()
        graph.write_text(json.dumps(blocks()))
        written = run([command(args.build), "infer", graph, "--html", page])
        with webdriver.Chrome(service=service, options=options) as browser:
            for _ in range(3):
                browser.get(blank.as_uri())
                browser.execute_cdp_cmd("Performance.enable", {})
                start = cpu_seconds(browser)
                browser.get(page.as_uri())
                browser.execute_async_script(UNTIL_FRAME)
                walls.append(browser.execute_script("return performance.now() / 1000"))
                opened = cpu_seconds(browser)
                browser.execute_async_script(CHANGE + UNTIL_FRAME)
                opens.append(opened - start)
                changes.append(cpu_seconds(browser) - opened)
        figures = {"write_seconds": written.cpu_seconds, "page_bytes": page.stat().st_size}
    times = {"open_seconds": opens, "open_wall_seconds": walls, "change_seconds": changes}
    report(figures | {name: median(each) for name, each in times.items()})


if __name__ == "__main__":
    main()
