#!/usr/bin/env python3
"""Checks that the docs' links lead somewhere, and that their code is that of a tested example.

A code block after a comment such as `<!-- examples/first_guard.cpp -->` must stand in that file.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
QUOTATION = re.compile(r"<!-- (\S+) -->\n```\w*\n(.*?)```", re.DOTALL)
LINK = re.compile(r"\]\(([\w./-]*)(?:#([\w-]+))?\)")
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)


def words(text: str) -> str:
    return " ".join(text.split())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def faults(page: Path) -> Iterator[str]:
    text = page.read_text()
    for path, code in QUOTATION.findall(text):
        if not (ROOT / path).is_file() or words(code) not in words((ROOT / path).read_text()):
            yield f"{page}: a block of code is not in {path}"
    for target, anchor in LINK.findall(CODE.sub("code", text)):
        linked = page.parent / target if target else page
        if not linked.exists() or (anchor and anchor not in anchors(linked)):
            yield f"{page}: the link to {target}{anchor and '#' + anchor} leads nowhere"


def main() -> None:
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    found = [fault for page in sorted(pages) for fault in faults(page)]
    for fault in found:
        print(fault)
    sys.exit(1 if found else 0)


if __name__ == "__main__":
    main()
