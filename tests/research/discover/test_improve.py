"""A search that improves on the default."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import offbeat
from offbeat import metrics
from offbeat.research.discover import final
from offbeat.research.discover.cases import Case
from offbeat.research.discover.ledger import Try
from offbeat.research.discover.search import Search
from tests.research.discover.model_server import code, serving

FOLDER = Path("offbeat-search")
# The incidents are values that end in 0.0005, which no other detector would notice.
KNOWING = """def score(train, test, default):
    return default + 1e6 * (abs(test[:, 0] * 1000 % 1 - 0.5) < 0.1)
"""


@pytest.fixture
def labelled(data):
    """labelled.csv, latest rows first. All series but the last have an incident in each third."""
    row = np.tile(np.arange(600), 8)
    data = data.assign(page=1 * ((row % 200 // 10 == 9) & (data["id"] != "h")))
    data["secret_name"] += 0.0005 * data["page"]
    data.sort_values(["id", "time"], ascending=[True, False]).to_csv("labelled.csv", index=False)
    return data


def test_try_0_is_the_default_and_real_incidents_are_half_of_the_score(discover, labelled):
    said = discover("init", "labelled.csv", "--improve", "--labels", "page").stderr
    assert "has 7 labelled incidents and the report 7" in said
    search = Search(FOLDER)
    injected, real = search.load("search")
    x, truth = labelled[["secret_name"]].to_numpy()[:600], labelled["page"].to_numpy()[:600]
    for case, stop in (real[0], 400), (search.load("report")[1][0], 600):
        np.testing.assert_allclose(np.vstack([case.train, case.test]), x[:stop], rtol=1e-15)
        np.testing.assert_array_equal(case.labels, truth[stop - 200 : stop])
    assert (len(injected), len(real)) == (8, 7) and injected[0].labels[real[0].labels].all()

    def figure(case):
        scores = offbeat.detector().scan(np.vstack([case.train, case.test]), 200)[200:]
        return metrics.vus_pr(case.labels, scores, case.window, None)

    means = [np.mean(list(map(figure, cases))) for cases in (injected, real)]
    assert (search.best.score, search.best.real) == pytest.approx((np.mean(means), means[1]), abs=1e-6)
    report = discover("report")
    assert "No try beat the default" in report.stdout and "--detector" not in report.stderr


def test_no_row_or_label_of_the_report_reaches_the_search(discover, labelled):
    late = np.tile(np.arange(600), 8) >= 400
    labelled.assign(secret_name=labelled["secret_name"] + late, page=labelled["page"] * ~late).to_csv(
        "other.csv", index=False
    )
    for name in "labelled", "other":
        discover("init", f"{name}.csv", "--improve", "--labels", "page", "--dir", name)
    for one, other in zip(
        *(Search(Path(name)).load("search")[0] for name in ("labelled", "other")), strict=True
    ):
        for part in "train", "test", "labels", "default":
            np.testing.assert_array_equal(getattr(one, part), getattr(other, part))


def test_a_table_of_incidents_says_what_a_column_does(discover, labelled):
    spans = labelled[labelled["page"] == 1].pipe(lambda rows: rows.groupby(["id", rows.index // 200]))["time"]
    spans.agg(start="min", end="max").reset_index("id").to_csv("pages.csv", index=False)
    discover("init", "labelled.csv", "--improve", "--labels", "page", "--dir", "a")
    discover(
        "init", "labelled.csv", "--improve", "--incidents", "pages.csv", "--ignore", "page", "--dir", "b"
    )
    assert Path("a.data.npz").read_bytes() == Path("b.data.npz").read_bytes()


def test_a_model_improves_on_the_default_and_sees_no_data(discover, labelled):
    with serving(code(KNOWING)) as server:
        options = ["--improve", "--labels", "page", "--model", "m", "--base-url", server.url, "--tries", 1]
        result = discover("run", "labelled.csv", *options)
    asked = json.dumps(server.requests)
    assert all(part in asked for part in ("score(train, test, default)", "rows of 7 series", "(real 0."))
    assert not any(secret in asked for secret in ("7391", "secret_name", "page"))
    assert "real incidents: it is recommended" in result.stdout and "--detector" in result.stderr


def test_a_winner_that_fits_only_the_searchs_rows_is_not_recommended(discover, labelled):
    discover("init", "labelled.csv", "--improve", "--labels", "page")
    Path("p.py").write_text(KNOWING.replace("return", "return -default if len(train) > 200 else"))
    assert "It is the best so far" in discover("eval", "--program", "p.py").stdout
    report = discover("report")
    assert "keep to neighbors" in report.stdout and "--detector" not in report.stderr


@pytest.mark.parametrize(
    ("injected", "real", "wins", "words"),
    [
        ([0.3] * 6, [0.1] * 6, True, "0.200 above neighbors"),
        ([0.3] * 6, [], True, "synthetic anomalies alone"),
        ([0.3] * 6, [-0.01] * 6, False, "no better on your real incidents"),
        ([0.3, -0.2] * 3, [0.3, -0.2] * 3, False, "may be chance"),
        ([0.3] * 2, [0.3] * 2, False, "too few cases"),
    ],
)
def test_the_verdict(injected, real, wins, words):
    injections = [
        [Case(None, None, None, 0, series, gains is real) for series in range(len(gains))]
        for gains in (injected, real)
    ]
    verdict, is_offered = final._against_default(np.array(injected + real), injections)
    assert words in verdict and is_offered == wins == ("is recommended" in verdict)


def test_slips_are_refused(discover, labelled):
    Path("rows.csv").write_text("start,end\n5,9\n")
    Path("old.csv").write_text("start,end\n1999-01-01,1999-01-02\n")
    labelled.assign(page=1 * (labelled.index % 600 >= 400)).to_csv("filled.csv", index=False)
    labelled.assign(page=2 * labelled["page"] - 1).to_csv("signs.csv", index=False)
    for arguments, advice in {
        "labelled.csv --labels page": "give --improve",
        "labelled.csv --improve --labels absent": "'absent'",
        "labelled.csv --improve --labels page --columns page": "not among --columns",
        "signs.csv --improve --labels page": "0 for normal",
        "filled.csv --improve --labels page": "Incidents fill",
        "data.csv --improve --incidents rows.csv": "--incidents is read like --planned",
        "data.csv --improve --incidents old.csv": "No row in use",
        "data.csv --improve --normal-until 300": "384 rows",
        "data.csv --improve --max-rows 300": "at least 384",
    }.items():
        assert advice in discover("init", *arguments.split(), status=2).stderr and not FOLDER.exists()


def test_a_search_saved_in_format_2_goes_on(discover):
    shutil.copytree(Path(__file__).parent / "format_2", ".", dirs_exist_ok=True)
    saved = Search(Path("search"))
    first = saved.tries[1]
    again, _ = saved.evaluate(Try(first.program))
    assert (again.score, again.real) == pytest.approx((first.score, first.real), abs=1e-5)
    assert "On unseen rows" in discover("report", "--dir", "search").stdout
