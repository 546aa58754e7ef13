"""The model that `offbeat.fit` gives, and its file."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, Self, Unpack, cast

from offbeat import archive
from offbeat.checking import Checked
from offbeat.detectors import Detector
from offbeat.errors import InputError
from offbeat.incidents import Options
from offbeat.io import ReadOptions
from offbeat.io.wording import counted, listed, quoted
from offbeat.model import checking, naming, storage
from offbeat.monitor import Monitor
from offbeat.monitor.profile import Part, zone_text
from offbeat.series import Series

FORMAT = 1
KEPT_OPTIONS = ("time", "id", "timezone", "day_order")
"""The reading options that describe the data, not one file of it, and so hold for later data too."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What is normal for one series, or for each of many."""

    parts: dict[str | None, Part]
    """By id. A single series with no id is under None, and serves for any id."""
    detector: dict[str, Any]
    """The detector's name and parameters."""
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: Sequence[str] = ()
    """Every guess and repair that `fit` made."""
    unfitted: dict[str, str] = field(default_factory=dict)
    """For each series that `fit` could not learn from, its id and why."""

    @property
    def ids(self) -> Collection[str | None]:
        return self.parts.keys()

    @property
    def channels(self) -> list[str]:
        """Of all its series."""
        return list(dict.fromkeys(name for part in self.parts.values() for name in part.profile.channels))

    def monitor(
        self,
        *,
        sensitivity: str = "normal",
        direction: str = "both",
        min_duration: Any = None,
        state: str | os.PathLike[str] | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Monitor:
        """A monitor for the rows that follow. If the file `state` exists, it carries on from there."""
        options = Options(sensitivity, direction, min_duration)
        return Monitor(self.parts, options, self.reading(**reading), state)

    def check(self, series: Series, options: Options) -> tuple[Checked, list[str], dict[str, str]]:
        """The outcome, its notes, and for each channel that could not be checked, its name and why."""
        return checking.check(series, self.parts[self._key(series.id)], options)

    def only(self, *ids: str | None) -> Self:
        """The model of some of its series."""
        return replace(
            self, parts={key: self.parts[key] for key in map(self._key, ids)}, notes=(), unfitted={}
        )

    def reading(self, **given: Unpack[ReadOptions]) -> ReadOptions:
        """The reading options that are given, and otherwise those that `fit` was given."""
        kept = {name: value for name, value in self.options.items() if name in KEPT_OPTIONS}
        return cast(ReadOptions, kept | {name: value for name, value in given.items() if value is not None})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which replaces an older one only once it is whole."""
        options = {k: zone_text(v) if isinstance(v, tzinfo) else v for k, v in self.reading().items()}
        content = {
            "detector": self.detector,
            "options": options,
            "notes": list(self.notes),
            "unfitted": self.unfitted,
            "series": [{"id": id, **storage.part_as_data(part)} for id, part in self.parts.items()],
        }
        archive.write(path, "model", FORMAT, content)

    def __repr__(self) -> str:
        name = self.detector.get("name") or self.detector["plug_in"]
        rows = sum(len(part.profile.rows) for part in self.parts.values())
        series = "" if None in self.parts else f"{len(self.parts):,} series, "
        return f"A model of {listed(self.channels)}, from {series}{counted(rows, 'row')}, with {name}"

    def _key(self, id: str | None) -> str | None:
        if id in self.parts:
            return id
        if None in self.parts or (id is None and len(self.parts) == 1):
            return next(iter(self.parts))
        if id is None:
            raise InputError(f"The model holds the series {listed(self.ids)}; name their column with --id.")
        raise InputError(f"The model has no series {quoted(id)}; fit it again with that series' history.")


def load(path: str | os.PathLike[str], detector: str | Detector | None = None) -> Model:
    """Read a model. This runs no code from the file, so a model of a plug-in needs that `detector` again."""
    with archive.reading(path, "model", FORMAT, "make one with offbeat fit") as content:
        unfitted = naming.rebuild(content["detector"], detector)
        parts = {data["id"]: storage.part_from_data(data, unfitted) for data in content["series"]}
        return Model(parts, content["detector"], content["options"], content["notes"], content["unfitted"])
