"""Was the search worth it? The winner meets the built-in detectors on anomalies that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from offbeat.core.arrays import Floats, mean_interval
from offbeat.core.errors import InputError, MissingExtraError, OffbeatError
from offbeat.core.progress import Listener
from offbeat.core.sandbox import ProgramError
from offbeat.detectors import DEFAULT, REGISTRY, Detector, detector
from offbeat.detectors.registry import QUICK
from offbeat.research.discover import brief, harness
from offbeat.research.discover.cases import Injections
from offbeat.research.discover.search import FOUND, Search

NETWORKS = [name for name in REGISTRY if name not in QUICK]
MOST_SERIES_FOR_NETWORKS = 5
"""They train on each series, which takes a quarter of a minute."""
_LEAST_FOR_AN_INTERVAL = 5


@dataclass(frozen=True)
class Standing:
    name: str
    score: float
    real: float | None
    seconds: float | None
    """None for the default where its scores are given to the programs."""


@dataclass(frozen=True)
class Report:
    standings: list[Standing]
    """Best first."""
    verdict: str
    notes: list[str]
    is_offered: bool = True
    """Whether to tell the user how to switch to the program."""


def report(search: Search, also: Mapping[str, Detector], progress: Listener) -> Report:
    winner, injections = search.best, search.load("report")
    rivals, notes = (dict(also), []) if search.improves else _rivals(len(injections[0]), also)
    results: dict[str, tuple[Floats, float | None]]
    progress(0, len(rivals) + 1, f"Scoring {FOUND}")
    try:
        results = {FOUND: harness.run_program(winner.program, injections, search.limits)}
    except ProgramError as error:
        raise OffbeatError(f"The winner failed on the unseen anomalies ({error}); search on.") from None
    if search.improves:
        rivals.pop(DEFAULT, None)
        results[DEFAULT] = harness.run_program(brief.UNCHANGED, injections, search.limits)[0], None
    for done, (name, other) in enumerate(rivals.items(), 1):
        progress(done, len(rivals) + 1, f"Scoring {name}")
        try:
            results[f"./{name}" if name == FOUND else name] = harness.run_detector(other, injections)
        except InputError as error:
            notes.append(f"Left out {name}: {error}")

    standings = [
        Standing(name, *harness.means(figures, injections), seconds)
        for name, (figures, seconds) in results.items()
    ]
    standings.sort(key=lambda standing: -standing.score)
    rival = next(standing.name for standing in standings if standing.name != FOUND)
    if any(earlier["winner"] != winner.number for earlier in search.ledger.reports):
        notes.append("An earlier report used these anomalies; if it guided later tries, this one flatters.")
    search.ledger.add_report({"winner": winner.number, "scores": {one.name: one.score for one in standings}})
    if search.improves:
        verdict, wins = _against_default(results[FOUND][0] - results[DEFAULT][0], injections)
        unbeaten = f"No try beat the default; keep to {DEFAULT}."
        return Report(standings, verdict if winner.number else unbeaten, notes, wins)
    if winner.number == 0:
        return Report(standings, f"No try beat the seed, so {FOUND} is still a plain z-score.", notes)
    return Report(standings, _verdict(results[FOUND][0] - results[rival][0], rival), notes)


def _rivals(series: int, also: Mapping[str, Detector]) -> tuple[dict[str, Detector], list[str]]:
    """The built-in detectors and those asked for; and notes on the networks that were left out."""
    rivals = {name: detector(name) for name in QUICK} | dict(also)
    asked = {spec.split()[0].lower() for spec in also}
    if not (networks := [name for name in NETWORKS if name not in asked]):
        return rivals, []
    left_out = f"Left out {' and '.join(networks)}"
    if series > MOST_SERIES_FOR_NETWORKS:
        options = " ".join(f"--against {name}" for name in networks)
        return rivals, [f"{left_out}, as training on {series:,} series takes long; report with {options}."]
    try:
        return rivals | {name: detector(name) for name in networks}, []
    except MissingExtraError:
        return rivals, [f"{left_out}, for lack of the torch extra."]


def _gap(gains: Floats, rival: str) -> tuple[str, tuple[float, float] | None]:
    """In words, and its bootstrap interval if there are enough gains for one."""
    gap = f"{FOUND} is {abs(gains.mean()):.3f} {'above' if gains.mean() > 0 else 'below'} {rival}"
    if len(gains) < _LEAST_FOR_AN_INTERVAL:
        return f"{gap}, on too few cases to trust; start again with more --injections.", None
    low, high = mean_interval(gains)
    return f"{gap} (95% interval {low:+.3f} to {high:+.3f})", (low, high)


def _verdict(gains: Floats, rival: str) -> str:
    gap, interval = _gap(gains, rival)
    if not interval:
        return gap
    if interval[0] > 0:
        return f"{gap}: it is better on synthetic anomalies; try both on a real fault before you switch."
    return f"{gap}: " + (f"keep to {rival}." if interval[1] < 0 else "the difference may be chance.")


def _against_default(gains: Floats, injections: Injections) -> tuple[str, bool]:
    """The verdict, and whether the program wins: beyond chance, and also on the real incidents alone."""
    shares, (_, real) = gains * harness.weights(injections), harness.means(gains, injections)
    # The cases of one series share its rows, so whole series are resampled where there are enough.
    series, owners = np.unique([case.series for case in chain(*injections)], return_inverse=True)
    if len(series) >= _LEAST_FOR_AN_INTERVAL:
        shares = np.bincount(owners, shares).astype(np.float64)
    gap, interval = _gap(shares * len(shares), DEFAULT)
    if not interval:
        return gap, False
    if interval[0] <= 0:
        return f"{gap}: " + "the difference may be chance, so " * (
            interval[1] >= 0
        ) + f"keep to {DEFAULT}.", False
    if real is None:
        return f"{gap}: it is recommended, but on synthetic anomalies alone; try both on a real fault.", True
    if real <= 0:
        return f"{gap}, but no better on your real incidents: keep to {DEFAULT}.", False
    return f"{gap}, and {real:.3f} above it on your real incidents: it is recommended.", True
