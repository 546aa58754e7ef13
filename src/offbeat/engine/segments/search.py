"""The few simplest groups of rows that account for a change.

A leaf is one combination of values of all dimensions, and a group fixes up to three of them.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from offbeat.core.arrays import MAD_TO_SIGMA, Bools, Floats, Ints
from offbeat.io.tables.table import combined

DEEPEST, MOST_SEGMENTS = 3, 4
MARGIN = 7.0
"""By how much a gain must pass 2 log(groups), which is about the best that chance gives."""
STEADY = 40.0
"""A total of fewer events than this says little about whether everything moved."""

Where = dict[int, int]
"""A code for each of some dimensions."""


class Taste(NamedTuple):
    """How readily a cause is told more simply. `python -m benchmarks.segments fit` chooses these."""

    saturation: float = 30
    """A leaf's say stops growing at about so many events, so that a huge one does not hide its siblings."""
    condition: float = 4
    """What each condition costs, in units of the dispersion."""
    further: float = 0.07
    """A further segment needs this share of the largest one's change."""


TASTE = Taste()


def cuboids(codes: Ints) -> dict[tuple[int, ...], Ints]:
    """For each choice of dimensions, simplest first, each leaf's group. `codes` is (dimensions, leaves)."""
    choices = (one for depth in range(DEEPEST) for one in combinations(range(len(codes)), depth + 1))
    return {one: combined([codes[k] for k in one]) for one in choices}


def members(codes: Ints, where: Where) -> Bools:
    return np.all([codes[k] == code for k, code in where.items()], axis=0)


@np.errstate(divide="ignore", invalid="ignore")
def deviance(observed: Any, expected: Any) -> Any:
    """Poisson's: about the square of the departure in standard deviations, but fair to small counts."""
    return 2 * (np.where(observed > 0, observed * np.log(observed / expected), 0) - observed + expected)


def gain(own: Any, whole: Any) -> Any:
    """Twice the log likelihood ratio for a group moving unlike the rest. Both are (observed, expected)."""
    scale = whole[0] / np.maximum(whole[1], 1e-300)
    rest = np.maximum(whole[0] - own[0], 0), np.maximum(whole[1] - own[1], 1e-9 * whole[1])
    return np.nan_to_num(deviance(own[0], scale * own[1]) + deviance(rest[0], scale * rest[1]), posinf=0)


@np.errstate(divide="ignore", invalid="ignore")
def lift(observed: Any, expected: Any) -> Any:
    """The logarithm of a rise, or the share that a fall lost. A rise counts as at most a hundredfold."""
    ratio = np.nan_to_num(np.divide(observed, expected), nan=1, posinf=100)
    return np.where(ratio > 1, np.log(np.clip(ratio, 1, 100)), ratio - 1)


@dataclass(eq=False)
class Search:
    codes: Ints
    sizes: Floats
    """(1 + windows, 2, leaves): observed and expected, now and then in each window of reference."""
    sign: int
    """The direction to look in, or 0 for both."""
    tries: int = 1
    """Among how many stretches this one was picked for standing out."""
    is_lumpy: bool = False
    """Whether one row can make a large rise by chance, as one large order does."""

    def __post_init__(self) -> None:
        self.groups, self.noise = cuboids(self.codes), self._dispersion()
        # What is expected was counted too, so a group that was never seen is not impossible.
        self.prior = self.noise / (len(self.sizes) - 1)
        count = sum(int(group.max()) + 1 for group in self.groups.values())
        self.bar = self.noise * (2 * np.log(count * self.tries**2) + MARGIN)
        self.soft = self.sizes[0] / (1 + self.sizes[0].mean(axis=0) / (TASTE.saturation * self.noise))

    def causes(self) -> tuple[list[tuple[Where, Bools]], bool]:
        """Each group with the leaves that no earlier one has; and whether the change is everywhere."""
        found = self._merged(self._greedy())
        leaves, outside = self._shared_out(found), self._outside(found)
        rest = self.sizes @ outside
        change, moved = np.abs(rest[:, 0] - rest[:, 1]), np.divide(*self._now(~outside)) - 1
        usual = max(MAD_TO_SIGMA * np.median(change[1:]), np.sqrt(self.noise * rest[0].mean()))
        named = sum(abs(np.subtract(*self._now(one))) for one in leaves)
        # Several groups that are most of the total need a rest that is plainly unlike them.
        strictness = 4 if len(found) > 1 and 2 * rest[0, 1] < self.sizes[0, 1].sum() else 2
        is_alike = strictness * (np.divide(*self._now(outside)) - 1) * moved > moved**2
        is_all = len(found) > 1 and abs(np.subtract(*self._now(~outside))) > 0.9 * named
        is_all &= rest[0, 1] < 0.05 * self.sizes[0, 1].sum()
        if is_all or (change[0] > 3 * usual and (change[0] > named or is_alike)):
            return [], True
        return [(where, one) for where, one in zip(found, leaves, strict=True) if one.any()], False

    def _greedy(self) -> list[Where]:
        found: list[Where] = []
        for _ in range(MOST_SEGMENTS):
            if not (where := self._best(found)):
                break
            more = [one for one in found if not where.items() <= one.items()] + [where]
            # An early choice was made with the later ones still in its background.
            for k in range(len(more) - 1):
                more[k] = self._best(more[:k] + more[k + 1 :]) or more[k]
            changes = [abs(np.subtract(*self._now(one))) for one in self._shared_out(more)]
            if min(changes) < TASTE.further * max(changes):
                break
            found = more
        return found

    def _merged(self, found: list[Where]) -> list[Where]:
        """Two groups give way to a common parent if it has two conditions, or its other rows moved too."""
        for one, other in combinations(found, 2):
            if shared := dict(one.items() & other.items()):
                parent, outside = members(self.codes, shared), self._outside(found)
                near, far = self._now(parent & outside), self._now(~parent & outside)
                is_alike = (lift(*near) - lift(*far)) * lift(*self._now(parent)) > 0
                if len(shared) > 1 or (is_alike and gain(near, near + far) > 4 * self.noise):
                    return self._merged([shared, *(w for w in found if not shared.items() <= w.items())])
        return found

    def _shared_out(self, found: list[Where]) -> list[Bools]:
        return [members(self.codes, one) & self._outside(found[:k]) for k, one in enumerate(found)]

    def _now(self, leaves: Bools) -> Floats:
        return self.sizes[0] @ leaves + self.prior

    def _outside(self, found: list[Where]) -> Bools:
        return sum((members(self.codes, one) for one in found), np.zeros(self.codes.shape[1])) == 0

    def _dispersion(self) -> float:
        """A leaf's variance over its mean in the windows of reference: 1 for counts of independent events."""
        observed, expected, windows = self.sizes[1:, 0], self.sizes[1:, 1], len(self.sizes) - 1
        scale = observed.sum(axis=1, keepdims=True) / np.maximum(expected.sum(axis=1, keepdims=True), 1e-300)
        means = (observed + (windows - 1) * scale * expected) / windows
        # Leaves that expect less than one event count for less, since most of them show nothing.
        damped = means + (np.quantile(observed[observed > 0], 0.1) if observed.any() else 1)
        each = ((observed - means) ** 2 / damped).sum(axis=1) / ((means / damped).sum(axis=1) + 1e-9)
        each *= (windows / (windows - 1)) ** 2
        return max(float(np.mean(np.sort(each)[:-1])), 1e-6 * float(self.sizes[0].mean()), 1e-300)

    def _best(self, found: list[Where]) -> Where | None:
        """Outside those found, the group that stands out most, if chance would not make it do so."""
        rest = self._outside(found)
        leaves = np.vstack([self.sizes[0], self.soft]) * rest
        whole = leaves.sum(axis=1, keepdims=True) + 2 * self.prior
        # An imagined rest that did not move lets a group stand out even if it is most of the total.
        whole += np.maximum(0.25 * whole[[1, 1, 3, 3]] * (not found), STEADY * self.noise)
        groups = list(self.groups.items())
        sums = [np.array([np.bincount(group, one) for one in leaves]) for _, group in groups]
        own = np.hstack(sums) + self.prior
        owners = np.repeat(np.arange(len(sums)), [one.shape[1] for one in sums])
        moved, others, gains = lift(*own[:2]), lift(*(whole - own)[:2]), gain(own[:2], whole[:2])
        if self.is_lumpy:
            gains = np.minimum(gains, 4 * np.diff(np.sqrt(own[:2]), axis=0)[0] ** 2)
        costs = TASTE.condition * self.noise * np.array([len(key) for key, _ in groups])[owners]
        is_cause = (np.abs(moved) > np.abs(others)) & (moved * self.sign >= 0) & (gains > self.bar)
        is_cause &= np.bincount(owners)[owners] > 1  # all of the rows are no segment
        top = np.where(is_cause, gain(own[2:], whole[2:]) - costs, -np.inf).argmax()
        key, group = groups[owners[top]]
        inside = group == top - owners.searchsorted(owners[top])
        # A group whose share always wanders must pass its own habit too.
        past = self.sizes[1:].transpose(1, 0, 2)
        habit = gain(past @ (inside & rest) + self.prior, past @ rest + 2 * self.prior)
        if not is_cause[top] or gains[top] < np.log(np.e * self.tries) * np.median(habit):
            return None
        return {k: int(self.codes[k, inside.argmax()]) for k in key}
