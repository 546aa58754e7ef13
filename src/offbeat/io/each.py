"""Every input as a mapping of series."""

from collections.abc import Mapping
from typing import Any, Unpack

from offbeat.io.options import ReadOptions
from offbeat.io.reader import read
from offbeat.series import Series


def read_each(data: Any, **options: Unpack[ReadOptions]) -> Mapping[str | None, Series]:
    found = read(data, **options)
    return {None: found} if isinstance(found, Series) else dict(found.items())
