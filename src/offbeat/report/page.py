"""The offline HTML report, and the short version that a notebook shows."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from offbeat.core.escaping import printable
from offbeat.engine.incidents import reasons
from offbeat.report import channel_map, listing, overview, plot_data, thinning, wording
from offbeat.report.lines import COLOURS
from offbeat.report.packing import packed
from offbeat.run.findings import Findings

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_INCIDENTS = 500
MOST_NOTES = 200
MOST_IN_NOTEBOOK = 20
TIMELINE_BARS = 180
# With plotly's 5 MB and the lists, this keeps the page under 10 MB.
MOST_DATA_BYTES = 4_400_000


def report(findings: Findings, title: str) -> str:
    entries = wording.entries(findings, MOST_INCIDENTS)
    drawn = plot_data.drawn_series(findings, entries)
    failed = wording.unchecked_series(findings)
    is_fleet = len(findings.summaries) + len(failed) > 1
    timeline = overview.timeline(findings, TIMELINE_BARS) if is_fleet else None
    names, groups = wording.series_names(findings), listing.together(findings, entries)
    fleet = timeline and packed(overview.page_data(findings, timeline, drawn, groups, names))
    places = {one.series.id: place for place, one in enumerate(drawn)}
    misses = listing.near_misses(findings, drawn)
    listed = packed(listing.page_data(findings, entries, misses, places, timeline))
    room = MOST_DATA_BYTES - len(fleet or "") - len(listed)
    texts = plot_data.packed_series(findings, drawn, entries + misses, room)
    data = {
        "map": {"key": [words for words, _ in channel_map.KEY], "mostRows": channel_map.MOST_ROWS},
        "list": listed,
        "fleet": fleet,
        "series": [{"id": names[one.series.id], "packed": t} for one, t in zip(drawn, texts, strict=True)],
    }
    return _render(
        "report.html",
        findings,
        entries,
        title=title,
        names=names,
        misses=misses,
        groups=groups,
        group_of={entry.number: group for group in groups for entry in group.entries},
        drawn=places,
        colours=COLOURS | {f"map-{code}": colour for code, (_, colour) in enumerate(channel_map.KEY)},
        failed=len(failed),
        troubled=sum(bool(summary.incidents) for summary in findings.summaries),
        timeline=timeline,
        levels=channel_map.LEVELS,
        sketch=(overview.SKETCH_WIDTH, overview.SKETCH_HEIGHT),
        most_listed=overview.MOST_LISTED,
        most_notes=MOST_NOTES,
        data=data,
        plotly=(files("plotly") / "package_data/plotly.min.js").read_text(encoding="utf-8"),
    )


def notebook_summary(findings: Findings) -> str:
    """No script and a few kilobytes, so it shows wherever a notebook is opened."""
    bars = zip(*thinning.sparkline(findings.checked[0], 150), strict=True)
    return _render(
        "notebook.html",
        findings,
        wording.entries(findings, MOST_IN_NOTEBOOK),
        names=wording.series_names(findings),
        bars=list(bars) if len(findings.summaries) == 1 else [],
        colours=COLOURS,
        most_notes=MOST_IN_NOTEBOOK,
    )


def _render(template: str, findings: Findings, entries: list[wording.ListedIncident], **values: Any) -> str:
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
            named=any(summary.id is not None for summary in findings.summaries),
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
    templates.filters.update(
        printable=printable, counted=wording.counted, number="{:,}".format, address=listing.address
    )
    templates.globals.update(two_numbers=reasons.two_numbers)
    return templates
