import numpy as np
import pandas as pd

import offbeat
from offbeat.engine.rows.rows import HOLIDAY, PLANNED
from offbeat.report import listing


def test_channels_named_by_numbers_are_called_channels():
    values = np.random.default_rng(0).normal(0, 1, (600, 2))
    values[300] += 40, 30
    (incident,) = offbeat.detect(pd.DataFrame(values, columns=["1", "2"]), detector="zscore").incidents
    assert incident.reason.startswith("channel 1 rose")
    assert incident.reason.endswith("; channel 2 was also affected")


def test_a_real_run_gives_the_page_its_occasions_and_the_rows_of_its_near_misses():
    times = pd.date_range("2024-12-10", periods=500, freq="h")
    frame = pd.DataFrame({"time": times, "x": np.random.default_rng(0).normal(50, 1, 500)})
    frame.loc[430, "x"] = 55
    planned = [("2024-12-20T03:00", "2024-12-20T05:00")]
    for more in {}, {"normal_until": 200}:
        found = offbeat.detect(
            frame[::-1], detector="zscore", holidays="US", planned=planned, **more
        )._findings
        occasions = found.checked[0].bands.occasions
        assert set(times[occasions == HOLIDAY].day) == {25}
        assert times[occasions == PLANNED].hour.tolist() == [3, 4, 5]
        misses = listing.near_misses(found, found.checked)
        assert (
            [times[one.span[0]].isoformat() for one in misses] == [m.start for m in found.near_misses] != []
        )
