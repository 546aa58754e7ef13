"""The search names planted groups, and agrees with trying every group in turn."""

import itertools
import math

import numpy as np
import pytest

from offbeat.engine.segments import search

CODES = np.array(list(itertools.product(range(4), range(3), range(5), range(3)))).T


def sizes(rng, faults=(), overall=1.0):
    rates = np.tile(rng.lognormal(3, 0.5, CODES.shape[1]), (9, 1))
    factors = [np.where(search.members(CODES, where), factor, 1) for where, factor in faults]
    rates[0] *= overall * np.prod(factors, axis=0)
    seen = rng.poisson(rates)
    others = (seen[1:].sum(axis=0) - seen * (np.arange(9) > 0)[:, None]) / np.array([8] + [7] * 8)[:, None]
    return np.stack([seen, others], axis=1)


def causes(table):
    found, is_everywhere = search.Search(CODES, table, 0).causes()
    return [where for where, _ in found], is_everywhere


def some_group(rng):
    return {int(k): int(rng.integers(3)) for k in rng.choice(4, rng.integers(1, 4), replace=False)}


def likeliest(table):
    """The group whose own factor gives the largest Poisson likelihood."""

    def likelihood(where):
        inside = [all(leaf[k] == code for k, code in where.items()) for leaf in CODES.T]
        parts = table[0][:, inside].sum(axis=1), table[0][:, np.logical_not(inside)].sum(axis=1)
        return sum(seen * math.log(max(seen, 1e-9) / usual) for seen, usual in parts)

    choices = itertools.product(*([None, *range(size)] for size in CODES.max(axis=1) + 1))
    groups = ({k: code for k, code in enumerate(choice) if code is not None} for choice in choices)
    return max((where for where in groups if 0 < len(where) <= 3), key=likelihood)


@pytest.mark.parametrize("seed", range(8))
def test_one_fault_is_the_likeliest_group_in_any_unit(seed):
    rng = np.random.default_rng(seed)
    where = some_group(rng)
    table = sizes(rng, [(where, 4 if seed % 2 else 0.1)])
    assert causes(table) == causes(table * 1e-6) == ([where], False)
    assert likeliest(table) == where


@pytest.mark.parametrize("seed", range(4))
def test_two_faults_are_both_named_even_if_they_go_opposite_ways(seed):
    faults = [({0: seed, 1: 2}, 3), ({2: seed, 3: 1}, 0 if seed % 2 else 5)]
    found, _ = causes(sizes(np.random.default_rng(seed), faults))
    assert sorted(found, key=min) == [where for where, _ in faults]


@pytest.mark.parametrize("seed", range(4))
def test_no_group_is_named_if_none_changed_or_all_did(seed):
    rng = np.random.default_rng(seed)
    assert causes(sizes(rng)) == ([], False)
    assert causes(sizes(rng, overall=0)) == causes(sizes(rng, overall=8)) == ([], True)
    assert causes(sizes(rng, [(some_group(rng), 0.7)], overall=0.5)) == ([], True)
