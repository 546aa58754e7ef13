"""The baseline as users get it: each row's expected value, and the band in which healthy rows lie."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.engine.baseline.baseline import Baseline
from offbeat.engine.incidents.describing import Described, Describer
from offbeat.engine.rows.rows import Rows
from offbeat.engine.scan.scanner import Scanner
from offbeat.engine.scan.signals import EXPECTED, LEVEL, RELATION, SPREAD

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = "series", "row", "time", "channel", "observed", "expected", "lower", "upper"


@dataclass(frozen=True, eq=False)
class Bands:
    series: str | None
    channels: list[str]
    zone: tzinfo | None
    sources: Ints
    times: Ints
    values: Floats
    """(4, rows, channels): observed, expected, lower and upper."""
    occasions: Ints
    """Each row's: ORDINARY, HOLIDAY or PLANNED."""

    @classmethod
    def of(
        cls, rows: Rows, baseline: Floats, scanner: Scanner, model: Baseline, describer: Describer
    ) -> Self:
        expected, spread, reach, channels = (
            baseline[..., EXPECTED],
            baseline[..., SPREAD],
            scanner.band,
            model.channels,
        )
        values = np.stack(
            [rows.values, expected, expected - reach[:, 0] * spread, expected + reach[:, 1] * spread]
        )
        np.maximum(values[2], channels["floor"], out=values[2], where=expected >= channels["floor"])
        np.minimum(values[3], channels["ceiling"], out=values[3], where=expected <= channels["ceiling"])
        places = rows.places["source"].copy(), rows.places["time"].copy()
        return cls(
            describer.series,
            describer.channels,
            describer.zone,
            *places,
            values,
            rows.places["occasion"].copy(),
        )

    @classmethod
    def joined(cls, pieces: list[Self]) -> Self:
        by_row: dict[str, Any] = {
            name: np.concatenate([getattr(one, name) for one in pieces])
            for name in ("sources", "times", "occasions")
        }
        return replace(pieces[-1], **by_row, values=np.hstack([one.values for one in pieces]))

    @property
    def expected(self) -> Floats:
        return self.values[1]

    def show(self, described: Described, first: int) -> None:
        """At an incident's peak, give what it was judged against, which may be its surroundings."""
        lead, severity = described.lead, described.incident.severity
        if lead.kind in (LEVEL, RELATION) and described.incident.expected is not None and lead.peak >= first:
            cell = self.values[:, lead.peak - first, lead.channel]
            reach = np.minimum(np.abs(cell[2:] - cell[1]), lead.change / max(severity, 1.1))
            cell[1:] = lead.expected, lead.expected - reach[0], lead.expected + reach[1]
            cell[2] = max(cell[2], 0) if min(cell[:2]) >= 0 and lead.sign > 0 else cell[2]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        width = len(self.channels)
        time = pd.DatetimeIndex(np.repeat(self.times, width).view("M8[us]"))
        time = time.tz_localize("UTC").tz_convert(self.zone) if self.zone else time
        channel = pd.Categorical.from_codes(
            np.tile(np.arange(width), len(self.times)), pd.Index(self.channels)
        )
        columns = self.series, np.repeat(self.sources, width), time, channel, *self.values.reshape(4, -1)
        return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def bands_frame(bands: Iterable[Bands]) -> "pd.DataFrame":
    """A row for each row and channel."""
    import pandas as pd

    frames = [one.frame() for one in bands]
    return (
        pd.concat(frames, ignore_index=True).astype({"channel": str})
        if frames
        else pd.DataFrame(columns=COLUMNS)
    )
