"""Findings in a terminal: a headline, a sparkline of the score, and a table."""

import math

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from offbeat.core.escaping import printable
from offbeat.engine.detection import Checked
from offbeat.report import coinciding, overview, thinning, wording
from offbeat.run.findings import Findings

MOST_LINES = 40
MOST_SPARKLINES = 8
WIDEST_SPARKLINE = 72
NARROWEST_REASON = 45
WIDEST_NAME = 40
_GRADE_STYLES = ("yellow", "red", "bold red")


def show(findings: Findings) -> None:
    """Print to standard output. A pipe or a file gets every line, unwrapped."""
    # All text goes in as Text, which rich never reads as markup.
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    groups = coinciding.groups(findings, MOST_LINES if console.is_terminal else None)
    colour = "red" if findings.incidents else "yellow" if wording.is_partial(findings) else "green"
    headline = (wording.verdict(findings), f"bold {colour}"), (f"  {wording.extent(findings)}", "dim")
    names = wording.series_names(findings)
    lines = [Text.assemble(*headline)]
    if sparklines := _sparklines(findings, names, console):
        lines += [Text(), *sparklines]
    if groups:
        lines += [Text(), *_table(groups, names, console)]
    if rest := wording.left_out(findings, sum(len(group.entries) for group in groups)):
        lines += [Text(), Text(f"{rest}; --format csv lists them all.", "dim")]
    if misses := wording.near_misses(findings):
        lines += [Text(), *(Text(printable(line), "dim") for line in (wording.NEAREST, *misses))]
    for line in lines:
        line.rstrip()
    # If rich wrote this itself, it would answer a closed pipe by exiting with the status of incidents.
    with console.capture() as captured:
        console.print(Text("\n").join(lines), soft_wrap=True)
    console.file.write(captured.get())


def _sparklines(findings: Findings, names: dict[str | None, str], console: Console) -> list[Text]:
    """Each series' score. A larger fleet gets the count of its series in trouble instead."""
    ramp = "_.:-=+*#" if console.options.ascii_only else "▁▂▃▄▅▆▇█"
    if len(findings.summaries) > MOST_SPARKLINES:
        return _timeline(findings, ramp, console) if findings.incidents else []
    shown = sorted(findings.checked, key=lambda one: -wording.worst_severity(one))
    labels = [Text(_shortened(names[one.series.id] or "score", console.width // 3)) for one in shown]
    indent = max(label.cell_len for label in labels) + 2
    width = max(10, min(WIDEST_SPARKLINE, console.width - indent))
    lines = []
    for one, label in zip(shown, labels, strict=True):
        label.align("left", indent)
        bars, marks = _sparkline(one, width, ramp)
        lines.append(label + bars)
        if one.incidents and (len(shown) == 1 or console.color_system is None):
            lines.append(Text(" " * indent + marks, "red"))
    return lines


def _sparkline(checked: Checked, width: int, ramp: str) -> tuple[Text, str]:
    heights, flagged = thinning.sparkline(checked, width)
    bars = [
        (" " if math.isnan(h) else ramp[round(h * (len(ramp) - 1))], "red" if f else "dim")
        for h, f in zip(heights, flagged, strict=True)
    ]
    return Text.assemble(*bars), "".join("^" if flag else " " for flag in flagged)


def _timeline(findings: Findings, ramp: str, console: Console) -> list[Text]:
    label = "series affected  "
    timeline = overview.timeline(findings, max(10, min(WIDEST_SPARKLINE, console.width - len(label))))
    tallest = timeline.counts.max()
    if not tallest:
        return []
    bars = [(ramp[math.ceil(n / tallest * (len(ramp) - 1))], "red" if n else "dim") for n in timeline.counts]
    return [Text.assemble(label, *bars), Text(f"{'':{len(label)}}peak: {timeline.busiest}", "dim")]


def _table(groups: list[coinciding.Group], names: dict[str | None, str], console: Console) -> list[Text]:
    """In a narrow terminal, each reason goes beneath its row."""
    entries = [group.lead for group in groups]
    rows = [
        ["Start", "Length", "Kind", "Severity"],
        *([e.start, e.length, e.kind, e.severity] for e in entries),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *cells = (
        "".join(f"{cell:{side}{width}}  " for cell, side, width in zip(row, "<><>", widths, strict=True))
        for row in rows
    )
    owners = [printable(g.title) if len(g.series) > 1 else names[g.lead.summary.id] for g in groups]
    widest = max(map(cell_len, owners))
    name_width = max(widest, len("Series")) + 2 if widest else 0
    beside = console.width - len(head) - name_width >= NARROWEST_REASON
    margin = len(head) + name_width if beside else 2

    def padded(name: str) -> str:
        return name + " " * (name_width - cell_len(name))

    lines = [Text(head + padded("Series" * (widest > 0)) + "What happened" * beside, "bold")]
    for group, start, owner in zip(groups, cells, owners, strict=True):
        row = Text.assemble(start, (padded(owner), "cyan"))
        row.stylize(_GRADE_STYLES[group.lead.grade], len(head) - 2 - widths[-1], len(head))
        reason, room = Text(printable(group.reason(names))), max(10, console.width - margin)
        parts = [reason] if reason.cell_len <= room else list(reason.wrap(console, room))
        lines.append(row + parts.pop(0) if beside else row)
        lines += [Text(" " * margin) + part for part in parts]
    return lines


def _shortened(name: str, width: int) -> str:
    """Paths differ at the end, so that is the part to keep."""
    width = min(width, WIDEST_NAME)
    return name if len(name) <= width else f"...{name[3 - width :]}"
