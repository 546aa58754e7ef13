"""The model that `offbeat.fit` gives, and its file."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any, Self, Unpack, cast

import numpy as np

from offbeat.core import archive
from offbeat.core.errors import InputError
from offbeat.core.phrases import counted, listed, quoted
from offbeat.core.series import Series, zone_text
from offbeat.detectors import Detector
from offbeat.engine.detection import Checked
from offbeat.engine.model import detector_record
from offbeat.engine.model.applying import check_against
from offbeat.engine.model.series_model import SeriesModel
from offbeat.engine.monitor.monitor import Monitor
from offbeat.engine.options import Options
from offbeat.engine.rows.clock import HOUR
from offbeat.engine.rows.occasions import Occasions
from offbeat.io import ReadOptions
from offbeat.io.logs.options import MEASURES, each, is_aggregated, step_of
from offbeat.io.times.planned import Period

FORMAT = 2
KEPT_OPTIONS = ("time", "id", "timezone", "day_order", "every", *MEASURES, "by")
"""The reading options that describe the data, not one file of it, and so hold for later data too."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What is normal for one series, or for each of many. `offbeat.fit` makes it.

    Examples:
        >>> import numpy as np, offbeat
        >>> history = {"load": np.random.default_rng(0).normal(50, 2, 2000)}
        >>> model = offbeat.fit(history)
        >>> model.channels
        ['load']
        >>> [event.reason for event in model.monitor().update({"load": 90})]
        ['load rose 81% to 90, where about 49.9 is usual']
    """

    parts: dict[str | None, SeriesModel]
    """By id. A single series with no id is under None, and serves for any id."""
    detector: dict[str, Any]
    """The detector's name and parameters."""
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: Sequence[str] = ()
    """Every guess and repair that `fit` made."""
    unfitted: dict[str, str] = field(default_factory=dict)
    """For each series that `fit` could not learn from, its id and why."""
    occasions: Occasions = field(default_factory=Occasions)
    """The holidays and planned periods that `fit` was given. They hold for later data too."""

    @property
    def ids(self) -> Collection[str | None]:
        return self.parts.keys()

    @property
    def channels(self) -> list[str]:
        """Of all its series."""
        return list(dict.fromkeys(name for part in self.parts.values() for name in part.history.channels))

    def monitor(
        self,
        *,
        sensitivity: str = "normal",
        direction: str = "both",
        min_duration: Any = None,
        min_change: Any = None,
        holidays: str | None = None,
        planned: Any = None,
        state: str | os.PathLike[str] | None = None,
        **reading: Unpack[ReadOptions],
    ) -> Monitor:
        """A monitor for the rows that follow. If the file `state` exists, it carries on from there."""
        if is_aggregated(self.options) or is_aggregated(reading):
            raise InputError(
                "Live rows cannot be aggregated as this model's were; run detect --model on the log instead, "
                "or fit and watch rows that are already aggregated."
            )
        options = Options(
            sensitivity,
            direction,
            min_duration,
            None,
            min_change,
            self.occasions | Occasions.of(holidays, planned),
        )
        return Monitor(self.parts, options, self.reading(**reading), state)

    def check(self, series: Series, options: Options) -> tuple[Checked, list[str], dict[str, str]]:
        """The outcome, its notes, and for each channel that could not be checked, its name and why."""
        return check_against(series, self.parts[self._key(series.id)], self.with_occasions(options))

    def with_occasions(self, options: Options) -> Options:
        return replace(options, occasions=self.occasions | options.occasions)

    def only(self, *ids: str | None) -> Self:
        """The model of some of its series."""
        return replace(
            self, parts={key: self.parts[key] for key in map(self._key, ids)}, notes=(), unfitted={}
        )

    def reading(self, **given: Unpack[ReadOptions]) -> ReadOptions:
        """The reading options that are given, and otherwise those that `fit` was given."""
        kept = {name: value for name, value in self.options.items() if name in KEPT_OPTIONS}
        return cast(ReadOptions, kept | {name: value for name, value in given.items() if value is not None})

    def aggregating(self, **given: Unpack[ReadOptions]) -> ReadOptions:
        """As `reading`, for a table of later rows, which is a log only if the history was one."""
        reading = self.reading(**given)
        if not is_aggregated(self.options):
            return reading if is_aggregated(reading) else reading | {"every": "none"}
        differs = {name: each(given.get(name)) not in ([], each(self.options.get(name))) for name in MEASURES}
        differs["every"] = step_of(reading.get("every")) != step_of(self.options.get("every"))
        if option := next(filter(differs.get, differs), None):
            raise InputError(f"A model has its own step and measures; leave out --{option}.")
        return reading | cast(ReadOptions, {name: self.options.get(name) for name in MEASURES})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which replaces an older one only once it is whole."""
        options = {k: zone_text(v) if isinstance(v, tzinfo) else v for k, v in self.reading().items()}
        content = {
            "detector": self.detector,
            "options": options,
            "notes": list(self.notes),
            "unfitted": self.unfitted,
            "holidays": self.occasions.holidays,
            "planned": [period.as_text() for period in self.occasions.planned],
            "series": [{"id": id, **part.as_data()} for id, part in self.parts.items()],
        }
        archive.write(path, "model", FORMAT, content)

    def __repr__(self) -> str:
        name = self.detector.get("name") or self.detector["plug_in"]
        rows = sum(len(part.history) for part in self.parts.values())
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
    """Read a saved model.

    Args:
        path: A file that `Model.save` or `offbeat fit` wrote.
        detector: The plug-in that the model was fitted with, if any. Loading runs no code from the file.

    Returns:
        The model.

    Examples:
        >>> import numpy as np, offbeat
        >>> history = {"load": np.random.default_rng(0).normal(50, 2, 2000)}
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     offbeat.fit(history).save(f"{folder}/load.model")
        ...     load(f"{folder}/load.model").channels
        ['load']
    """
    with archive.reading(path, "model", FORMAT, "make one with offbeat fit") as content:
        unfitted = detector_record.rebuild(content["detector"], detector)
        if content["format"] == 1:
            content = _from_format_1(content)
        parts = {data["id"]: SeriesModel.from_data(data, unfitted) for data in content["series"]}
        occasions = Occasions(
            content["holidays"], tuple(Period.from_text(*one) for one in content["planned"])
        )
        return Model(
            parts, content["detector"], content["options"], content["notes"], content["unfitted"], occasions
        )


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It holds its history, from which all else is fitted again."""
    for data in content["series"]:
        times, names, step = data["rows"]["time"].copy(), data["channels"], data["step"]
        is_skip = (np.diff(times) >= step + HOUR / 2) & (data["rows"]["absent"][1:] == 0) & (0 < step <= HOUR)
        data["times"], data["clock_skips"] = times if step else None, np.flatnonzero(is_skip) + 1
        data["units"] = {name: unit for name, unit in zip(names, data["units"], strict=True) if unit}
        data["counters"] = [
            name for name, is_one in zip(names, data["traits"]["is_counter"], strict=True) if is_one
        ]
    return content | {"holidays": None, "planned": []}
