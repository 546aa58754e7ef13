"""A model's share for one series: its history, from which the baseline is fitted, and its detector."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.series import Series, microseconds, zone_from_text, zone_text
from offbeat.detectors import Detector
from offbeat.detectors.trailing import Trailing
from offbeat.engine.rows.clock import Clock
from offbeat.engine.rows.occasions import Occasions
from offbeat.engine.rows.rows import Rows, clock_of


@dataclass(frozen=True, eq=False)
class SeriesModel:
    detector: Detector
    history: Series
    """With counters as rates."""
    calibration: Floats
    """The detector's, for live rows."""

    @cached_property
    def clock(self) -> Clock:
        return clock_of(self.history)

    @property
    def form(self) -> list[Any]:
        """What rows must have in common to be judged as one series."""
        return [self.history.channels, self.history.rates, self.history.units, self.clock.step]

    def rows(self, series: str | None, occasions: Occasions) -> Rows:
        """The history's. Periods that are given as row numbers are those of later rows."""
        rows = Rows.of(self.history, self.clock)
        if self.clock.step:
            occasions.mark(rows.places, series, self.history.zone, self.clock.step)
        return rows

    def scorer(self, rows: Floats) -> Trailing:
        return self.detector.trailing(rows, self.calibration)

    def as_data(self) -> dict[str, Any]:
        history, state = self.history, self.detector.state()
        if np.array_equal(state.get("history_", ()), history.values):
            state["history_"] = history.values  # stored once
        return {
            "channels": history.channels,
            "units": history.units,
            "counters": history.rates,
            "zone": zone_text(history.zone),
            "step": self.clock.step,
            "times": None if history.time is None else microseconds(history.time),
            "clock_skips": history.clock_skips,
            "values": history.values,
            "missing": history.missing,
            "detector": state,
            "calibration": self.calibration,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], detector: Detector) -> Self:
        rows, width = data["values"].shape
        is_timed, order = data["times"] is not None, np.arange(rows)
        if (
            data["missing"].shape != (rows, len(data["channels"]))
            or width != len(data["channels"])
            or (is_timed and len(data["times"]) != rows)
        ):
            raise ValueError("the arrays do not fit together")
        history = Series(
            data["values"],
            data["channels"],
            data["missing"],
            order,
            order,
            rows,
            time=data["times"].view("M8[us]") if is_timed else None,
            zone=zone_from_text(data["zone"]),
            step=np.timedelta64(data["step"], "us") if is_timed else None,
            clock_skips=data["clock_skips"],
            units=data["units"],
            rates=data["counters"],
        )
        return cls(copy.deepcopy(detector).restore(data["detector"]), history, data["calibration"])
