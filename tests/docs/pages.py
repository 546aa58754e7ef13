"""The manual's pages, taken apart."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", text(page))


def sections(page):
    """For each top section, its blocks of shell, Python and TOML as (language, code)."""
    parts = re.split(r"^## ", text(page), flags=re.MULTILINE)
    return [
        [block for block in FENCE.findall(part) if block[0] in ("sh", "python", "toml")] for part in parts
    ]


def commands(code):
    """The commands of a shell block, without their comments."""
    lines = (re.sub(r"(^|\s+)#.*", "", line) for line in code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line]
