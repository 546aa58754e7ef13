"""What each row of a log adds to each channel."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.errors import InputError
from offbeat.core.events import Measure
from offbeat.core.phrases import counted, quoted
from offbeat.io.logs.options import each, split_quantile
from offbeat.io.tables.channels import as_numbers, find_channels
from offbeat.io.tables.table import Table


def usual_measures(table: Table, free: list[str], is_sum: bool) -> dict[str, Any]:
    """For a table of measurements where none are named: each numeric column, or else the count."""
    if all(as_numbers(table, name, []) is None for name in free):
        return {"count": True}
    channels, blank = find_channels(table, free, table.notes)
    return {"sum" if is_sum else "mean": [*channels, *blank]}


def measures_of(table: Table, chosen: Mapping[str, Any]) -> Iterator[tuple[str, Measure]]:
    """Each channel that the options ask for, with its name."""
    ones = np.broadcast_to(1.0, len(table))

    def numbers(wanted: str, option: str) -> Floats:
        if option == "--ratio" and wanted == "count" and wanted not in table.columns:
            return ones
        values = as_numbers(table, table.find(wanted, option), table.notes, insist=True)
        if values is None or not np.isfinite(values).any():
            raise InputError(f"Column {quoted(wanted)} holds no numbers; give {option} another.")
        return values

    def pair(above: Floats, below: Floats) -> tuple[Floats, Floats]:
        known = np.isfinite(above) & np.isfinite(below)
        return (above, below) if known.all() else (np.where(known, above, 0), np.where(known, below, 0))

    if chosen.get("count"):
        yield "count", Measure(ones)
    for name in table.find_all(chosen.get("sum"), "--sum"):
        amounts, known = pair(numbers(name, "--sum"), ones)
        if blanks := len(table) - int(known.sum()):
            table.notes.append(
                f"The sum of {quoted(name)} leaves out {counted(blanks, 'row')} without a value."
            )
        yield f"sum({name})", Measure(amounts)
    for name in table.find_all(chosen.get("mean"), "--mean"):
        yield f"mean({name})", Measure(*pair(numbers(name, "--mean"), ones))
    for name, share in map(split_quantile, each(chosen.get("quantile"))):
        yield f"p{100 * share:g}({name})", Measure(*pair(numbers(name, "--quantile"), ones), share)
    for text in each(chosen.get("ratio")):
        cuts = [(text[:at], text[at + 1 :]) for at in range(1, len(text) - 1) if text[at] == "/"]
        if not cuts:
            raise InputError(f"--ratio takes two columns, such as errors/requests, not {quoted(text)}.")
        above, below = max(cuts, key=lambda cut: sum(name in table.columns for name in cut))
        yield text, Measure(*pair(numbers(above, "--ratio"), numbers(below, "--ratio")))
