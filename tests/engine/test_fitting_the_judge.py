"""The script that fits the judge reaches into the engine, and must keep up with it."""

import numpy as np
import pytest

from benchmarks.judge.candidates import bags_of
from benchmarks.judge.examples import FAULT, Example
from offbeat.engine.judge.judge import shipped_votes
from tests.engine.cases import ROWS, base, table


@pytest.mark.parametrize("history", [0, ROWS // 2])
def test_the_shipped_judge_accepts_the_features_gathered_for_a_plain_fault(history):
    x, labels = base(np.random.default_rng(0)), np.zeros(ROWS, int)
    x[-300:-290] += 40
    labels[-300:-290] = FAULT
    found = bags_of(Example("made up", "cases", "spike", table(x), labels, history))
    [features] = [features for is_event, features in found.bags if is_event]
    assert shipped_votes().log_odds(features.T).max() > 0
