"""The offline HTML report, and the short version that a notebook shows."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from offbeat.pipeline import Findings
from offbeat.report import plot_data, thinning, wording
from offbeat.report.escaping import printable
from offbeat.report.figure import COLOURS

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_INCIDENTS = 500
MOST_NOTES = 200
MOST_IN_NOTEBOOK = 20


def report(findings: Findings, title: str) -> str:
    entries = wording.entries(findings, MOST_INCIDENTS)
    drawn = plot_data.drawn_series(findings, entries)
    return _render(
        "report.html",
        findings,
        entries,
        title=title,
        drawn=drawn,
        most_notes=MOST_NOTES,
        data=plot_data.as_json(drawn, entries, wording.series_names(findings)),
        plotly=(files("plotly") / "package_data/plotly.min.js").read_text(encoding="utf-8"),
    )


def notebook_summary(findings: Findings) -> str:
    """No script and a few kilobytes, so it shows wherever a notebook is opened."""
    only = findings.checked[0]
    bars = zip(*thinning.sparkline(only.scores, only.spans, 150), strict=True)
    return _render(
        "notebook.html",
        findings,
        wording.entries(findings, MOST_IN_NOTEBOOK),
        bars=list(bars) if len(findings.checked) == 1 else [],
        colours=COLOURS,
        most_notes=MOST_IN_NOTEBOOK,
    )


def _render(template: str, findings: Findings, entries: list[wording.Entry], **values: Any) -> str:
    return (
        _templates()
        .get_template(template)
        .render(
            findings=findings,
            entries=entries,
            verdict=wording.verdict(findings),
            partial=wording.is_partial(findings),
            extent=wording.extent(findings),
            left_out=wording.left_out(findings, len(entries)),
            named=any(one.series.id is not None for one in findings.checked),
            names=wording.series_names(findings),
            notes=wording.all_notes(findings),
            **values,
        )
    )


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("offbeat.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(printable=printable, counted=wording.counted)
    return templates
