"""The gallery shows what offbeat says of real data today."""

import re

from benchmarks.gallery_figures import examples
from tests.docs.pages import ROOT, text


def without_figures(lines):
    """The dates and the words. A figure's last digit may differ between machines."""
    return [(line[:10], re.sub(r"[\d.,]+", "", line[10:])) for line in lines.splitlines()]


def test_each_example_prints_what_is_shown():
    shown = []
    for section, printed, _ in examples():
        shown.append(re.search(r"```text\n(.*?)```", section, re.DOTALL)[1])
        assert without_figures(printed) == without_figures(shown[-1]) != []
    assert len(shown) == 4
    assert shown[0] in text(ROOT / "README.md")
