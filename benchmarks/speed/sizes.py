"""The inputs' sizes."""

from typing import NamedTuple


class Size(NamedTuple):
    rows: int
    channels: int = 1
    series: int = 1

    def __str__(self):
        shape = f"{self.rows:,} by {self.channels}" if self.channels > 1 else f"{self.rows:,}"
        return f"{self.series:,} series of {shape}" if self.series > 1 else shape if self.rows else ""


SIZES = {
    "none": Size(0),
    "week": Size(2_016),
    "small": Size(4_000),
    "medium": Size(30_000),
    "wide": Size(100_000, 10),
    "large": Size(1_000_000),
    "plant": Size(1_000_000, 4),
    "huge": Size(10_000_000),
    "live-1": Size(50_000),
    "live-5": Size(50_000, 5),
    "few": Size(2_016, series=10),
    "many": Size(50_000, series=20),
    "fleet": Size(2_016, series=1_000),
    "search": Size(5_000, series=50),
}
SMALL = {"none", "week", "small", "live-1", "few", "search"}
