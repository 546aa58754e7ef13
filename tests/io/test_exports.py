"""Real and realistic exports from the development data."""

import numpy as np
import pandas as pd
import pytest

from offbeat.core.errors import InputError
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


def minutes(series):
    return ((series.time - np.datetime64("2025-03-10T09:00")) / np.timedelta64(1, "m")).tolist()


def test_grafana(exports):
    raw = read(exports / "messy" / "grafana_raw.csv")
    assert minutes(raw) == [0, 1, 2, 3]
    assert raw.channels == [f'{{instance="web-{i}:9100", job="node"}}' for i in (1, 2)]
    for name in ("grafana_formatted_sep.csv", "grafana_excel_utf16.csv"):
        series = read(exports / "messy" / name)
        assert (minutes(series), len(series.channels)) == ([0, 1, 2, 3], 4)
        assert (np.diff(series.values[:, :2], axis=0) > 0).all()
        assert series.values[2, 1] / series.values[1, 1] == pytest.approx(1200 / 990)
    legacy = read(exports / "messy" / "grafana_legacy_rows.csv")
    assert {id: minutes(series) for id, series in legacy.items()} == {"web-1": [0, 1], "web-2": [0, 1]}


def test_long_ids_stay_text(exports):
    assert list(read(exports / "messy" / "long_unique_id_ds_y.csv"))[:2] == ["007", "NA"]


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin"])
def test_historians(exports, timezone):
    wide = read(exports / "messy" / "historian_wide.csv", timezone=timezone)
    assert wide.missing.sum(axis=0).tolist() == [3, 4]
    assert all(
        said in " ".join(wide.notes) for said in ("3 cells of text", "4 cells of text", "STATUS' (text)")
    )
    first, second = read(exports / "messy" / "historian_eu_dst.csv", timezone=timezone).values()
    assert (first.values[:, 0].tolist(), second.values[0, 0]) == ([78.4, 78.9, 79.3], 1031.9)


def test_saved_prometheus_responses(exports):
    counter, ratio = read(exports / "messy" / "prometheus_query_range.json").values()
    assert (minutes(counter), ratio.missing[:, 0].tolist()) == ([0, 1, 2, 4], [False, True, True, True])
    (partial,) = read(exports / "messy" / "prometheus_no_labels_partial.json").values()
    assert "did not answer" in partial.notes[0]
    for name, message in (("empty", "no data"), ("error", "exceeded maximum resolution")):
        with pytest.raises(InputError, match=message):
            read(exports / "messy" / f"prometheus_{name}.json")
