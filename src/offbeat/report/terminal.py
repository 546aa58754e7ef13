"""Findings in a terminal: a headline, a sparkline of the score, and a table."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from offbeat.pipeline import Checked, Findings
from offbeat.report import thinning, wording
from offbeat.report.escaping import printable
from offbeat.report.figure import worst_severity

MOST_INCIDENTS = 40
MOST_SPARKLINES = 8
WIDEST_SPARKLINE = 72
_GRADE_STYLES = ("yellow", "red", "bold red")


def show(findings: Findings) -> None:
    """Print to standard output. A pipe or a file gets every incident, each on one line."""
    # All text goes in as Text, which rich never reads as markup.
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    entries = wording.entries(findings, MOST_INCIDENTS if console.is_terminal else None)
    colour = "red" if findings.incidents else "yellow" if findings.unchecked else "green"
    parts: list[Text | Table] = [
        Text.assemble(
            (wording.verdict(findings), f"bold {colour}"), (f"  {wording.extent(findings)}", "dim")
        ),
        *_sparklines(findings, console),
    ]
    if entries:
        parts += [Text(), _table(entries)]
    if rest := wording.left_out(findings, len(entries)):
        parts.append(Text(f"{rest}; --format csv lists them all.", "dim"))
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    console.file.write("".join(f"{line.rstrip(' ')}\n" for line in captured.get().splitlines()))


def _sparklines(findings: Findings, console: Console) -> list[Text]:
    shown = sorted(findings.checked, key=lambda one: -worst_severity(one))[:MOST_SPARKLINES]
    labels = [_shortened(one.series.id or "score", min(40, console.width // 3)) for one in shown]
    indent = max(label.cell_len for label in labels) + 2
    width = max(10, min(WIDEST_SPARKLINE, console.width - indent))
    lines = [Text()]
    for one, label in zip(shown, labels, strict=True):
        label.align("left", indent)
        bars, marks = _sparkline(one, width, "_.:-=+*#" if console.options.ascii_only else "▁▂▃▄▅▆▇█")
        lines.append(label + bars)
        if one.incidents and (len(shown) == 1 or console.color_system is None):
            lines.append(Text(" " * indent + marks, "red"))
    if len(shown) < len(findings.checked):
        lines.append(Text(f"and {len(findings.checked) - len(shown):,} more series", "dim"))
    return lines


def _sparkline(checked: Checked, width: int, ramp: str) -> tuple[Text, str]:
    heights, flagged = thinning.sparkline(checked.scores, checked.spans, width)
    bars = [
        (ramp[round(h * (len(ramp) - 1))], "red" if f else "dim")
        for h, f in zip(heights, flagged, strict=True)
    ]
    return Text.assemble(*bars), "".join("^" if flag else " " for flag in flagged)


def _table(entries: list[wording.Entry]) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, border_style="dim"
    )
    table.add_column("Start", no_wrap=True)
    table.add_column("Length", justify="right", no_wrap=True)
    table.add_column("Kind", no_wrap=True)
    table.add_column("Severity", justify="right", no_wrap=True)
    table.add_column("What happened", overflow="fold")
    for entry in entries:
        # The id goes with the reason, where a narrow terminal can fold it.
        series = "" if entry.incident.series is None else f"{printable(entry.incident.series)}: "
        what = Text.assemble((series, "bold"), printable(entry.incident.reason))
        severity = Text(entry.severity, _GRADE_STYLES[entry.grade])
        table.add_row(Text(entry.start), Text(entry.length), Text(entry.kind), severity, what)
    return table


def _shortened(name: str, width: int) -> Text:
    """Paths differ at the end, so that is the part to keep."""
    name = printable(name)
    return Text(name if len(name) <= width else f"...{name[3 - width :]}")
