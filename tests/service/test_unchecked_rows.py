"""Late rows were not checked, unless they were only sent again."""

import pandas as pd
import pytest

import offbeat
from tests.engine.monitor.feeds import clean
from tests.service.test_watch import run

HISTORY, ROWS = clean(rows=600)


@pytest.fixture
def watch(tmp_path):
    offbeat.fit(HISTORY).save(tmp_path / "m")
    arguments = "watch", "--once", "--model", tmp_path / "m", "--state", tmp_path / "s"
    return lambda rows: run(*arguments, input=rows.to_csv(index=False))


def set_back(rows):
    return rows.assign(time=rows["time"] - pd.Timedelta(days=1))


@pytest.mark.parametrize("rows", [ROWS[::-1], pd.concat([ROWS[:400], set_back(ROWS[400:])])])
def test_late_rows_are_not_healthy(watch, rows):
    done = watch(rows)
    assert done.exit_code == 2 and "oldest first" in done.stderr and "set back" in done.stderr


def test_a_clock_that_was_set_back_during_a_restart(watch):
    assert [watch(rows).exit_code for rows in (ROWS[:400], set_back(ROWS[400:]))] == [0, 2]


@pytest.mark.parametrize("first", [0, 200])
def test_rows_that_are_sent_again_were_checked(watch, first):
    watch(ROWS[:400])
    done = watch(ROWS[first:])
    assert done.exit_code == 0 and f"{400 - first} rows that repeated" in done.stderr
