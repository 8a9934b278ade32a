"""The report page in a headless Chromium. These tests need Selenium, chromium and chromedriver."""

import json
import os
import shutil
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

OFFLINE = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def infer(*arguments):
    words = [os.environ["SYMSHAPE_COMMAND"], "infer", *map(str, arguments), "--json"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


class Page:
    def __init__(self, browser, model, path):
        self.browser = browser
        self.model = model
        self.answer = infer(model, "--html", path)
        browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def type(self, selector, text):
        self.all(selector)[0].send_keys(Keys.CONTROL, "a", Keys.NULL, str(text))

    def go_to(self, sizes):
        """Types the sizes, and gives what `--at` says of them."""
        for name, size in sizes.items():
            self.type(f"#fields input[name='{name}']", size)
        at = ",".join(f"{name}={size}" for name, size in sizes.items())
        return infer(self.model, "--costs", "--at", at)


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in OFFLINE.split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def page_of(browser, tmp_path):
    browser.set_window_size(1280, 900)
    yield lambda model: Page(browser, model, tmp_path / "report.html")
    # The page's policy makes an error of any attempt to load something.
    assert browser.get_log("browser") == []
