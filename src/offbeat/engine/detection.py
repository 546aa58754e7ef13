"""Check one whole series: by looking back over it, or as the rows that follow a history."""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from offbeat.core.arrays import Floats, Ints
from offbeat.core.compiled import meanwhile
from offbeat.core.errors import InputError
from offbeat.core.evidence import Evidence
from offbeat.core.series import Series, microseconds
from offbeat.detectors import Detector
from offbeat.engine.baseline.baseline import fit_baseline
from offbeat.engine.incidents.describing import Described, Describer
from offbeat.engine.incidents.grouping import GROUPED, Grouper
from offbeat.engine.incidents.incident import Incident
from offbeat.engine.incidents.near_misses import NearMisses, touch
from offbeat.engine.incidents.stopping import final_gap
from offbeat.engine.judge.judge import ECHO_ROWS, Candidate
from offbeat.engine.options import Options
from offbeat.engine.passes.bands import Bands
from offbeat.engine.passes.excuses import baseline_notes, excuse_notes
from offbeat.engine.passes.offline import OfflinePass
from offbeat.engine.passes.online import OnlinePass
from offbeat.engine.rows.clock import HOUR, Clock
from offbeat.engine.rows.counters import as_rates
from offbeat.engine.rows.rows import FEWEST_ROWS, Rows, clock_of, held_values, require_rows
from offbeat.engine.scan.signals import SCORE, STUCK

RUNNING = "The last row is incomplete, as its period is still running; a low count in it was not reported."


@dataclass(frozen=True, eq=False)
class Checked:
    """One series that was checked."""

    series: Series
    """As it was judged: a counter has become its rate."""
    scores: Floats
    """One per row of the series."""
    incidents: list[Incident]
    spans: list[tuple[int, int]]
    """Each incident's start and exclusive stop, in rows of the series."""
    bands: Bands
    near_misses: list[Incident] = field(default_factory=list)
    seasons: list[str] = field(default_factory=list)
    by: tuple[str, ...] = ()
    """The columns in which its incidents' segments were looked for."""

    @property
    def expected(self) -> Floats:
        """(rows, channels): what each channel should have been."""
        return self.bands.expected


def check(series: Series, scorer: Detector, options: Options) -> tuple[Checked, list[str], dict[str, str]]:
    """The outcome, its notes, and for each channel that could not be checked, its name and why."""
    require_rows(series)
    series, notes = as_rates(series)
    normal, clock = options.normal_rows(series), clock_of(series)
    if 0 < normal < FEWEST_ROWS:
        raise InputError(f"The normal part has too few rows ({normal}); give at least {FEWEST_ROWS}.")
    rows, describer = rows_to_check(series, clock, options)
    counts = (~series.missing).sum(axis=0).tolist()
    unchecked = dict.fromkeys(series.blank_channels, "It has no values; leave it out with --ignore.") | {
        name: f"It has too few values to tell what is normal ({count}); give at least {FEWEST_ROWS}."
        for name, count in zip(series.channels, counts, strict=True)
        if count < FEWEST_ROWS - (name in series.rates)
    }
    rows.values[:, [name in unchecked for name in series.channels]] = 0
    with meanwhile(lambda: None if normal else fit_baseline(rows, clock, True), len(series)) as fitting:
        evidence = scorer.explain_scan(series.values, normal)
    evidence.require_scores(len(series))
    rows.places["score"] = np.clip(
        evidence.scores if evidence.shape_scores is None else evidence.shape_scores, -1e30, 1e30
    )
    if evidence.channel_scores is not None:
        rows.places["suspect"] = evidence.channel_scores.argmax(axis=1)
    if fitted := fitting():
        checked, more = _look_back(series, OfflinePass.of(rows, clock, fitted, True), evidence, describer)
    else:
        online = OnlinePass(rows[:normal], clock, describer, None)
        checked, more = follow(series, online, rows[normal:], evidence.scores, shows_history=True)
    return checked, [*notes, *evidence.notes, *more], unchecked


def rows_to_check(series: Series, clock: Clock, options: Options, first: int = 0) -> tuple[Rows, Describer]:
    """`first` is the number that the engine will give the series' first row."""
    rows, times = Rows.of(series, clock), series.time
    options.occasions.mark(rows.places, series.id, series.zone, clock.step)
    exact = None if times is None else lambda row: times[max(row - first, 0)]
    measured = series.events.measured if series.events else {}
    true = {name: values for name, values in measured.items() if name not in series.rates}
    return rows, Describer(series.id, series.channels, clock.step, series.zone, options, exact, (first, true))


def follow(
    series: Series, online: OnlinePass, rows: Rows, scores: Floats, shows_history: bool = False
) -> tuple[Checked, list[str]]:
    """Judge `rows`, which end the series, as a monitor would."""
    first, describer = 0 if shows_history else len(online.history), online.describer
    offline, found, pieces = online.start(), list[Described](), list[Bands]()
    if shows_history:
        pieces.append(
            Bands.of(offline.rows, offline.past.baseline, offline.scanner, offline.baseline, describer)
        )
    online.on_rows, online.on_incident = pieces.append, found.append
    online.push(
        rows.places, rows.values, held_values(np.vstack([online.history.values, rows.values]))[-len(rows) :]
    )
    for described in map(online.describe, online.grouper.open):
        online.near_misses.offer(described)
        found += [described] if described and described.incident.severity >= 1 else []
    if not online.scorer:
        found = _without_foreshadows(found, len(online.history) + np.flatnonzero(rows.places["occasion"]))
    found, notes = _without_running(sorted(found, key=lambda one: one.span), series, first)
    found += final_gap(
        series, describer, online.buffer.recent, online.last_place, online.rows, online.longest_pause
    )
    bands = Bands.joined(pieces)
    later, before = bands.values[:, -len(rows) :], len(online.history)
    spread = (later[3] - later[1] + 1e-30) / online.buffer.scanner.band[:, 1]
    spans = [(one.span[0] - before, one.span[1] - before) for one in found]
    notes += baseline_notes(offline, describer) if shows_history else []
    notes += excuse_notes(
        rows, np.stack([later[1], spread], axis=-1), spans, replace(describer, exact_time=None)
    )
    return _checked(series, scores, found, bands, online.near_misses, online.buffer.seasons, first), notes


def _look_back(
    series: Series, offline: OfflinePass, evidence: Evidence, describer: Describer
) -> tuple[Checked, list[str]]:
    candidates, recent, misses = offline.candidates(), offline.recent(evidence), NearMisses()
    described = list(
        filter(None, (describer.describe(group, recent) for group in offline.groups(candidates)))
    )
    described.sort(key=lambda one: one.span)
    found, notes = _without_running([one for one in described if one.incident.severity >= 1], series, 0)
    found += final_gap(
        series, describer, recent, offline.rows.place(-1), len(series), offline.scanner.longest_pause
    )
    weak = candidates[(candidates["severity"] < GROUPED) & (candidates["kind"] < STUCK)]
    grouper = Grouper(offline.clock, offline.rows.place, True)
    for one in described:
        misses.offer(one)
    for near in map(Candidate._make, weak[np.argsort(-weak["severity"], kind="stable")[:200]].tolist()):
        if misses.least or not near.severity:
            break
        if not any(touch(one.span, (near.start, near.stop)) for one in (*described, *misses.kept)):
            misses.offer(describer.describe(grouper.alone(near), recent))
    bands = Bands.of(offline.rows, offline.past.baseline, offline.scanner, offline.baseline, describer)
    notes += baseline_notes(offline, describer)
    notes += excuse_notes(offline.rows, offline.past.baseline, [one.span for one in found], describer)
    return _checked(series, evidence.scores, found, bands, misses, recent.seasons, 0), notes


def _checked(
    series: Series,
    scores: Floats,
    found: list[Described],
    bands: Bands,
    misses: NearMisses,
    seasons: list[list[str]],
    first: int,
) -> Checked:
    for one in found:
        bands.show(one, first)
    spans = [(max(one.span[0] - first, 0), one.span[1] - first) for one in found]
    names = [name for own in seasons for name in own]
    named = sorted(set(names) & {"daily", "weekly", "yearly"}) or names[:1]
    return Checked(series, scores, [one.incident for one in found], spans, bands, misses.closest, named)


def _without_foreshadows(found: list[Described], special: Ints) -> list[Described]:
    """Scores that have seen later rows rise ahead of an incident, a holiday or a planned period."""
    causes = np.sort([*(one.span[0] for one in found if one.lead.kind != SCORE), *special, 2**62])
    ahead = [causes[causes.searchsorted(one.span[0])] - one.span[1] for one in found]
    return [
        one for one, rows in zip(found, ahead, strict=True) if one.lead.kind != SCORE or rows > ECHO_ROWS // 2
    ]


def _without_running(found: list[Described], series: Series, first: int) -> tuple[list[Described], list[str]]:
    """Counts of an hour or a day are stamped with its start, and are low until it has ended."""
    if series.time is None or series.step is None or not found or found[-1].span[0] < first + len(series) - 1:
        return found, []
    last, step = microseconds(series.time[-1:]).item(), series.step / np.timedelta64(1, "us")
    now, lead = time.time(), found[-1].lead
    nows = [now * 1e6] if series.zone else [now * 1e6, (now + time.localtime(now).tm_gmtoff) * 1e6]
    counts = series.values[~series.missing[:, lead.channel], lead.channel]
    is_running = (
        step >= HOUR / 4 and last % (HOUR // 4) == 0 and any(last <= now < last + step for now in nows)
    )
    if is_running and lead.sign < 0 and counts.min() >= 0 and not (counts % 1).any():
        return found[:-1], [RUNNING]
    return found, []
