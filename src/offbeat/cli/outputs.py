"""An output replaces nothing but an earlier one of its own kind. That is checked before any work.

Otherwise `--scores *.csv`, with the scores' name forgotten, would put them in place of the first table.
"""

import os
import re
import zipfile
from contextlib import suppress

from offbeat.core.errors import InputError
from offbeat.core.files import expanded, require_safe_outputs

_REPORT = rb"(?s)<!doctype html>.{0,400}default-src 'none'; script-src 'unsafe-inline'.{0,200}href=\"data:,\""
_SCORES = r"(input,)?row,(series,)?(time,)?score"


def require_detect_outputs(
    sources: list[str], scores: str | None, baseline: str | None, report: str | None
) -> None:
    require_safe_outputs({"--scores": scores, "--baseline": baseline, "--report": report}, sources)
    if scores:
        require_own_csv("--scores", scores, _SCORES)
    if baseline:
        require_own_baseline(baseline)
    if report:
        require_own_report(report)


def require_own_baseline(name: str) -> None:
    from offbeat.engine.passes.bands import COLUMNS

    require_own_csv("--baseline", name, ",".join(COLUMNS))


def require_own_csv(option: str, name: str, header: str) -> None:
    """`header` is a pattern for its first line."""
    if _is_table(name) and not name.lower().endswith(".csv"):
        raise InputError(f"{option} writes plain CSV, so it cannot be {name}; give a name that ends in .csv.")
    require_own(option, name, header.encode() + rb"(\r?\n|$)")


def require_own_report(name: str) -> None:
    if _is_table(name):
        raise InputError(f"The report is a web page, so it cannot be {name}; give a name that ends in .html.")
    require_own("--report", name, _REPORT)


def require_own_model(name: str) -> None:
    if name == "-" or _is_table(name):
        raise InputError(f"A model is not a table or text, so it cannot be {name}; try NAME.model.")
    if _start(name):
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(expanded(name)) as archive:
            if archive.open("manifest.json").read(64).startswith(b'{"kind": "offbeat model"'):
                return
        raise _foreign("--output", name)


def require_own(option: str, name: str, start: bytes) -> None:
    """Refuse a file that holds anything, unless it starts with this pattern."""
    if name == "-":
        raise InputError(f"Standard output carries the incidents; give {option} a file name.")
    if (found := _start(name)) and not re.match(start, found):
        raise _foreign(option, name)


def _foreign(option: str, name: str) -> InputError:
    return InputError(f"{name} holds data other than what {option} writes; give another name, or delete it.")


def _is_table(name: str) -> bool:
    from offbeat.io.files.inputs import TABLE_SUFFIXES

    return name.lower().endswith(TABLE_SUFFIXES)


def _start(name: str) -> bytes:
    """Nothing, for a pipe or a device."""
    if not os.path.isfile(path := expanded(name)) or name.startswith("/dev/"):  # noqa: PTH113 (Path may raise)
        return b""
    with path.open("rb") as file:
        return file.read(2**20)
