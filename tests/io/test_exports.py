"""Real and realistic exports from the development data."""

import numpy as np
import pandas as pd
import pytest

from offbeat.errors import InputError
from offbeat.io import read


@pytest.fixture
def exports(shared):
    return shared / "data" / "exports"


def test_every_spelling(exports):
    paths = sorted((exports / "messy" / "spellings").iterdir())
    assert len(paths) > 20
    for path in paths:
        series = read(path)
        minutes = 10 if path.stem == "us_ambiguous" else 60
        assert series.values.tolist() == [[1000.25 + i / 2] for i in range(600)], path.name
        assert (series.time == np.datetime64("2024-03-01T00:00") + minutes * np.arange(600)).all(), path.name


def test_nab_and_skab_agree_with_pandas(exports):
    paths = [*exports.glob("nab/*/*.csv"), *exports.glob("skab/*/*.csv")]
    assert len(paths) > 30
    for path in paths:
        frame = pd.read_csv(path, sep=";" if "skab" in path.parts else ",", index_col=0, parse_dates=True)
        frame = frame.drop(columns=["anomaly", "changepoint"], errors="ignore").groupby(level=0).mean()
        series = read(path)
        assert series.channels == list(frame)
        assert (series.time == frame.index).all()
        np.testing.assert_allclose(series.values, frame)


def test_gecco_loses_no_row(exports):
    assert read(exports / "gecco-water-quality.csv.gz").values.shape == (139_566, 9)
    zoned = read(exports / "gecco-water-quality.csv.gz", timezone="Europe/Berlin")
    assert (np.diff(zoned.time) == np.timedelta64(1, "m")).all()


def test_grafana(exports):
    raw = read(exports / "messy" / "grafana_raw.csv")
    assert raw.time[0] == np.datetime64("2025-03-10T09:00")
    assert [name[:10] for name in raw.channels] == ["{instance="] * 2
    for name in ("grafana_formatted_sep.csv", "grafana_excel_utf16.csv"):
        values = read(exports / "messy" / name).values
        assert (np.diff(values[:, :2], axis=0) > 0).all()
        assert values[2, 1] / values[1, 1] == pytest.approx(1200 / 990)
    assert list(read(exports / "messy" / "grafana_legacy_rows.csv")) == ["web-1", "web-2"]


def test_long_ids_stay_text(exports):
    assert list(read(exports / "messy" / "long_unique_id_ds_y.csv"))[:2] == ["007", "NA"]


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin"])
def test_historians(exports, timezone):
    wide = read(exports / "messy" / "historian_wide.csv", timezone=timezone)
    assert wide.missing.sum(axis=0).tolist() == [3, 4]
    first, second = read(exports / "messy" / "historian_eu_dst.csv", timezone=timezone).values()
    assert (len(first), second.values[0, 0]) == (3, 1031.9)


def test_prometheus_answers_are_refused(exports):
    paths = list(exports.glob("messy/*.json"))
    assert paths
    for path in paths:
        with pytest.raises(InputError, match="JSON"):
            read(path)
