"""Run the examples of docs/gallery.md, and draw each one's result beside it.

python -m benchmarks.gallery_figures
"""

import contextlib
import io
import re
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

PAGE = Path(__file__).resolve().parents[1] / "docs/gallery.md"


def examples():
    """Each section's text, what its code printed, and the result that it left."""
    names = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for section in PAGE.read_text().split("\n## "):
            if code := re.search(r"```python\n(.*?)```", section, re.DOTALL):
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(code[1], names)
                if "result" in names:
                    yield section, printed.getvalue(), names.pop("result")


def draw(result, path):
    rows = result.baseline()
    time, half = rows["time"], rows["time"].diff().median() / 2
    figure, axes = plt.subplots(figsize=(10, 2.8), layout="constrained")
    axes.fill_between(time, rows["lower"], rows["upper"], color="#f0ad3d", alpha=0.35, lw=0)
    axes.plot(time, rows["observed"], color="#1f4e79", lw=0.9 if len(rows) < 5000 else 0.4)
    least = (time.iloc[-1] - time.iloc[0]) / 600
    for incident in result.incidents:
        start, end = pd.Timestamp(incident.start), pd.Timestamp(incident.end)
        axes.axvspan(start - max(half, least), end + max(half, least), color="#d62728", alpha=0.3, lw=0)
        if where := incident.segments and incident.segments[0].where:
            place = {"xycoords": ("data", "axes fraction"), "ha": "center", "color": "#a01818", "size": 8}
            axes.annotate(" ".join(where.values()), (start + (end - start) / 2, 1.02), **place)
    axes.set(ylabel=rows["channel"].iloc[0], xlim=time.iloc[[0, -1]])
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    for section, printed, result in examples():
        print(printed)
        draw(result, PAGE.with_name(re.search(r"\((gallery-.*\.png)\)", section)[1]))
