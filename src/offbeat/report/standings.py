"""A benchmark's results, as plain text that stays whole in a log or a narrow terminal."""

import pandas as pd

from offbeat.core.escaping import printable
from offbeat.research.bench import Protocol, summary

_COST_ROWS = {
    "files": ("files", "{:.0f}"),
    "failed": ("failed", "{:.0f}"),
    "seconds": ("detector seconds", "{:,.1f}"),
    "microseconds_per_row": ("microseconds per row", "{:,.2f}"),
    "median_microseconds_per_row": ("  on the median file", "{:,.2f}"),
}


def as_text(table: pd.DataFrame, protocol: Protocol, metric: str) -> str:
    """Family means of `metric`, the means of all metrics, the costs, and each pair's comparison."""
    labels = list(table["detector"].unique())
    short = {label: label if len(label) <= 14 else f"#{place}" for place, label in enumerate(labels, 1)}
    heads = list(short.values())
    unit = "families" if protocol.by_family else "files"
    usual = "the period" + (", or 0 with several channels" if protocol.by_family else "")
    window = usual if protocol.window is None else protocol.window
    lines = [f"Protocol {protocol.name}; the VUS window is {window}."]
    lines += [f"{head} is {printable(label)}" for label, head in short.items() if head != label]

    counts = summary.finished(table).groupby("family")["file"].nunique().to_dict()
    families = summary.family_means(table, metric)
    rows = [[f"{metric} by family", *heads]]
    rows += [[f"{family} ({counts[family]})", *_cells(row)] for family, row in families.iterrows()]
    for name, by_family in (("mean over files", False), ("mean over families", True)):
        rows.append([name, *_cells(summary.means(table, by_family=by_family)[metric])])
    rows += [[], [f"mean over {unit}", *heads]]
    means = summary.means(table, by_family=protocol.by_family)
    rows += [[name, *_cells(means[name])] for name in means.columns]
    costs = summary.costs(table)
    rows += [[], *([title, *_cells(costs[name], form)] for name, (title, form) in _COST_ROWS.items())]
    lines += ["", *_aligned(rows), "", "Each oracle_ figure is at the threshold that suits the labels best."]

    if pairs := summary.comparisons(table, metric, by_family=protocol.by_family):
        rows = [[f"{metric}, file by file", "wins", "ties", "losses", "gain", f"95% interval over {unit}"]]
        for pair in pairs:
            interval = "{:+.4f} to {:+.4f}".format(*pair.interval) if pair.interval else "-"
            tally = map(str, (pair.wins, pair.ties, pair.losses))
            rows.append(
                [f"{short[pair.first]} against {short[pair.second]}", *tally, f"{pair.gain:+.4f}", interval]
            )
        lines += ["", *_aligned(rows)]
    return "\n".join(lines)


def _cells(values: "pd.Series[float]", form: str = "{:.4f}") -> list[str]:
    return ["-" if pd.isna(value) else form.format(value) for value in values]


def _aligned(rows: list[list[str]]) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*filter(None, rows), strict=True)]
    return [
        "  ".join(cell.rjust(widths[at]) if at else cell.ljust(widths[at]) for at, cell in enumerate(row))
        for row in rows
    ]
