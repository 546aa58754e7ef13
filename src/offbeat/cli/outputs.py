"""Refusing, before any work, an output that would replace something else of the user's."""

import os
import re

from offbeat.core.errors import InputError
from offbeat.core.files import expanded, require_safe_outputs


def require_detect_outputs(
    sources: list[str], scores: str | None, baseline: str | None, report: str | None
) -> None:
    from offbeat.io.files.inputs import TABLE_SUFFIXES

    if report == "-":
        raise InputError("Standard output carries the incidents; give --report a file name.")
    require_safe_outputs({"--scores": scores, "--baseline": baseline, "--report": report}, sources)
    if scores:
        require_own_csv("--scores", scores, r"(input,)?row,(series,)?(time,)?score")
    if baseline:
        require_own_baseline(baseline)
    # `--report *.csv`, with the report's name forgotten, would put a page in place of the first table.
    if report and report.lower().endswith(TABLE_SUFFIXES):
        raise InputError(
            f"The report is a web page, so it cannot be {report}; give a name that ends in .html."
        )


def require_own_baseline(name: str, is_added_to: bool = False) -> None:
    from offbeat.engine.passes.bands import COLUMNS

    require_own_csv("--baseline", name, ",".join(COLUMNS), is_added_to)


def require_own_csv(option: str, name: str, header: str, is_added_to: bool = False) -> None:
    """Refuse a name that is not a CSV file's, or a file that holds a table without this header."""
    from offbeat.io.files.inputs import TABLE_SUFFIXES

    what = option.lstrip("-")
    if name == "-":
        raise InputError(f"Standard output carries the incidents; give {option} a file name.")
    if name.lower().endswith(TABLE_SUFFIXES) and not name.lower().endswith(".csv"):
        raise InputError(f"{option} writes plain CSV, so it cannot be {name}; give a name that ends in .csv.")
    # `--scores *.csv`, with the scores' name forgotten, would put them in place of the first table.
    if os.path.isfile(path := expanded(name)):  # noqa: PTH113 (Path raises for a name that is too long)
        with path.open("rb") as file:
            lines = file.read(2**16).splitlines()
        is_table = len(lines) > (0 if is_added_to else 10) or sum(map(len, lines)) > 2**12
        if is_table and not re.fullmatch(header.encode(), lines[0]):
            raise InputError(
                f"{name} holds data other than {what}; give {option} another name, or delete it."
            )
