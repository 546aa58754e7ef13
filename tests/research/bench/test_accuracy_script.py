import sys

import pandas as pd
import pytest

import offbeat
from benchmarks import accuracy
from offbeat import metrics


@pytest.fixture
def data(folder):
    for path in list(folder.iterdir()):
        suite = folder / ("multi" if "_B_" in path.name else "uni")
        suite.mkdir(exist_ok=True)
        path.rename(suite / path.name.replace("000_A", "000_SED").replace("_A_", "_UCR_"))
    return folder


def test_each_use_is_measured_as_named(data):
    files = accuracy.suite_files(data)[:1]
    table = accuracy.measure(lambda: offbeat.detector("spectral"), files, accuracy.USES).set_index("use")
    x, labels = files[0][1].load()
    spectral, cut = offbeat.detector("spectral"), accuracy.cut_prefix(files[0][1])
    assert 100 <= cut < 200
    uses = {
        "prefix": spectral.scan(x, normal=200),
        "no-prefix": spectral.scan(x),
        "fit-score": spectral.fit(x[:200]).score(x),
        "cut-prefix": spectral.scan(x, normal=cut),
    }
    for use, scores in uses.items():
        vus = [metrics.vus_pr(labels, scores, 20, thresholds) for thresholds in (250, None)]
        assert list(table.loc[use, accuracy.METRICS]) == [*vus, metrics.auc_pr(labels, scores)]


def test_weights_and_the_smallest_gain():
    def table(values):
        about = {"suite": "U", "use": "prefix", "family": ["UCR", "UCR", "SMD", "SED"]}
        return pd.DataFrame(about | dict.fromkeys(accuracy.METRICS, values))

    ours = table([0.2, 0.4, 0.9, 0.5])
    assert accuracy.headline(ours, "U")["vus_pr"] == pytest.approx((70 * 0.3 + 33 * 0.9 + 2 * 0.5) / 105)
    assert accuracy.headline(ours.assign(suite="M"), "M")["vus_pr"] == pytest.approx(1.7 / 3)
    gain = accuracy.smallest_gain(ours, table([0.3, 0.3, 0.3, 0.3]), "U").loc["auc_pr"]
    assert (gain["smallest"], gain["without"]) == (pytest.approx(2 * 0.2 / 72), "SMD")


def test_the_command_prints_both_scores_and_the_comparison(data, monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["accuracy", str(data), "--detector", "spectral", "--detector", "zscore"]
    )
    accuracy.main()
    table = accuracy.measure(lambda: offbeat.detector("zscore"), accuracy.suite_files(data))
    printed = " ".join(capsys.readouterr().out.split())
    for suite in "UM":
        assert f"{suite} score {accuracy.headline(table, suite)['vus_pr']:.4f}" in printed
    assert "spectral over zscore" in printed
