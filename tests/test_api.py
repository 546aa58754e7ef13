import importlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import offbeat


@pytest.mark.parametrize("name", ["io", "metrics", "progress", "synthetic", "testing"])
def test_the_manuals_modules_can_be_imported_by_their_names(name):
    assert importlib.import_module(f"offbeat.{name}") is getattr(offbeat, name)


@pytest.fixture
def values():
    x = np.random.default_rng(0).normal(50, 1, (1500, 2))
    x[1000, 1] += 40
    return x


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_every_kind_of_table_gives_what_the_array_gives(values, table):
    result, plain = offbeat.detect(table({"cpu": values[:, 0], "disk": values[:, 1]})), offbeat.detect(values)
    np.testing.assert_array_equal(result.scores, plain.scores)
    assert result.scores.shape == (1500,)
    assert result.to_frame().start.tolist() == [incident.start for incident in plain.incidents]
    (incident,) = result.incidents
    assert incident.start_row <= 1000 <= incident.end_row
    assert incident.channels[0] == "disk"


def test_a_detector_is_given_by_name_or_made(values):
    expected = offbeat.detector("zscore").scan(values)
    for detector in "zscore", offbeat.detector("zscore"):
        np.testing.assert_allclose(offbeat.detect(values, detector=detector).scores, expected)


@pytest.mark.parametrize("method", ["scan", "_scan"])
def test_detect_uses_a_detectors_own_scan(values, method):
    def scan(self, x, normal=0):
        return np.abs(x[:, 1] - 50)

    own = type("Own", (type(offbeat.detector("zscore")),), {method: scan})()
    np.testing.assert_array_equal(offbeat.detect(values, detector=own).scores, own.scan(values))


def test_a_series_that_was_not_checked_shows_everywhere(values):
    result = offbeat.detect(pd.DataFrame({"host": ["a"] * 1499 + ["b"], "cpu": values[:, 0]}), id="host")
    assert list(result.unchecked) == ["b"]
    assert np.isnan(result.scores[-1])
    assert result.notes[0].startswith("Could not check b")
    for text in repr(result), result._repr_html_(), result.to_html():
        assert "1 of 2 series could not be checked" in text


def test_to_html_writes_what_it_would_return(values, tmp_path):
    result = offbeat.detect(values)
    result.to_html(tmp_path / "report.html", title="Pümp <3>")
    assert (tmp_path / "report.html").read_bytes() == result.to_html(title="Pümp <3>").encode()
    assert "<h1>Pümp &lt;3&gt;</h1>" in result.to_html(title="Pümp <3>")
