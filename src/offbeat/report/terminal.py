"""Findings in a terminal: a headline, a sparkline of the score, and a table."""

from rich.console import Console
from rich.text import Text

from offbeat.pipeline import Checked, Findings
from offbeat.report import thinning, wording
from offbeat.report.escaping import printable
from offbeat.report.figure import worst_severity

MOST_INCIDENTS = 40
MOST_SPARKLINES = 8
WIDEST_SPARKLINE = 72
NARROWEST_REASON = 45
_GRADE_STYLES = ("yellow", "red", "bold red")


def show(findings: Findings) -> None:
    """Print to standard output. A pipe or a file gets every incident, each on one line."""
    # All text goes in as Text, which rich never reads as markup.
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 10_000
    entries = wording.entries(findings, MOST_INCIDENTS if console.is_terminal else None)
    colour = "red" if findings.incidents else "yellow" if wording.is_partial(findings) else "green"
    headline = (wording.verdict(findings), f"bold {colour}"), (f"  {wording.extent(findings)}", "dim")
    names = wording.series_names(findings)
    lines = [Text.assemble(*headline), Text(), *_sparklines(findings, names, console)]
    if entries:
        lines += [Text(), *_table(entries, names, console)]
    if rest := wording.left_out(findings, len(entries)):
        lines += [Text(), Text(f"{rest}; --format csv lists them all.", "dim")]
    for line in lines:
        line.rstrip()
    # If rich wrote this itself, it would answer a closed pipe by exiting with the status of incidents.
    with console.capture() as captured:
        console.print(Text("\n").join(lines), soft_wrap=True)
    console.file.write(captured.get())


def _sparklines(findings: Findings, names: dict[Checked, str], console: Console) -> list[Text]:
    shown = sorted(findings.checked, key=lambda one: -worst_severity(one))[:MOST_SPARKLINES]
    labels = [_shortened(names[one] or "score", min(40, console.width // 3)) for one in shown]
    indent = max(label.cell_len for label in labels) + 2
    width = max(10, min(WIDEST_SPARKLINE, console.width - indent))
    lines = []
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


def _table(entries: list[wording.Entry], names: dict[Checked, str], console: Console) -> list[Text]:
    """Under a heading for each series. In a narrow terminal, each reason goes beneath its row."""
    heads = ("Start", "Length", "Kind", "Severity")
    rows = [(entry.start, entry.length, entry.kind, entry.severity) for entry in entries]
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    indent = sum(widths) + 2 * len(widths)
    beside = console.width - indent >= NARROWEST_REASON

    def aligned(cells: tuple[str, ...]) -> str:
        return "".join(
            f"{cell:{side}{width}}  " for cell, side, width in zip(cells, "<><>", widths, strict=True)
        )

    lines, series = [Text(aligned(heads) + "What happened" * beside, "bold")], ""
    for entry, cells in zip(entries, rows, strict=True):
        if names[entry.checked] != series:
            series = names[entry.checked]
            lines += [Text(), Text(series, "bold cyan")]
        row = Text(aligned(cells))
        row.stylize(_GRADE_STYLES[entry.grade], indent - 2 - widths[-1])
        margin = indent if beside else 2
        reason = list(Text(printable(entry.incident.reason)).wrap(console, max(10, console.width - margin)))
        lines.append(row + reason.pop(0) if beside else row)
        lines += [Text(" " * margin) + part for part in reason]
    return lines


def _shortened(name: str, width: int) -> Text:
    """Paths differ at the end, so that is the part to keep."""
    return Text(name if len(name) <= width else f"...{name[3 - width :]}")
