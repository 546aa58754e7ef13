"""A group of candidates in the user's own terms: its span, kind, channels, numbers and reason."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from offbeat.core.arrays import Floats
from offbeat.core.evidence import Evidence
from offbeat.core.series import NO_TIME
from offbeat.engine.incidents import reasons
from offbeat.engine.incidents.blame import ranked_channels
from offbeat.engine.incidents.grouping import Group, Member
from offbeat.engine.incidents.incident import Incident, Kind
from offbeat.engine.options import SIGNS, Options
from offbeat.engine.rows.rows import Place
from offbeat.engine.scan.runs import PATCHY
from offbeat.engine.scan.signals import (
    BLANK,
    EXPECTED,
    JOINT,
    LEVEL,
    NOISE,
    PAUSE,
    RELATION,
    SCORE,
    SPREAD,
    STUCK,
)
from offbeat.engine.scan.windows import SHORTEST_NOISE

LONGEST_SPIKE = 30
"""A departure in one direction is a spike or a dip up to this many rows, and a level shift beyond."""


class Described(NamedTuple):
    incident: Incident
    span: tuple[int, int]
    lead: Member
    """What its numbers are of."""


class Recent(NamedTuple):
    """The rows that can still be looked at. The first is row `offset`."""

    values: Floats
    baseline: Floats
    offset: int
    seasons: list[list[str]]
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Describer:
    series: str | None
    channels: list[str]
    step: int
    zone: tzinfo | None
    options: Options
    exact_time: Callable[[int], np.datetime64] | None = None
    """A row's, where that is finer than its place has it."""
    measured: tuple[int, dict[str, Floats]] | None = None
    """A first row, and from there the true values of channels that were steadied before they were judged."""

    def describe(self, group: Group, recent: Recent) -> Described | None:
        """None if the user's options leave it out. Its severity may be under 1."""
        members = self._wanted(group)
        if not members:
            return None
        first, last = min(members, key=lambda m: m.start), max(members, key=lambda m: m.stop)
        span, is_pause = (first.start, last.stop), group.outage == PAUSE
        start, end = self.label(first.start, first.first), self.label(last.stop - 1, last.last)
        length: int | np.timedelta64 = (rows := span[1] - span[0])
        if self.step and first.first[0] != NO_TIME:
            lasted = last.last[0] - first.first[0] + (-self.step if is_pause else self.step)
            length, rows = np.timedelta64(lasted, "us"), lasted // self.step if is_pause else rows
        shortest = self.options.least_duration(not isinstance(length, int))
        if (rows if isinstance(shortest, int) else length) < shortest and not group.is_lasting:
            return None

        channels, own = _blamed(group, members, span, recent)
        kind, lead = _kind(group, own, _is_noise(span, channels[0], recent))
        if self.measured and (true := self.measured[1].get(self.channels[lead.channel])) is not None:
            seen = float(true[max(lead.peak - self.measured[0], 0)])
            lead = lead if np.isnan(seen) else replace(lead, observed=seen)
        if group.outage is None and not (
            (lead.kind == NOISE or lead.sign in SIGNS[self.options.direction])
            and self.options.is_large_enough(lead.observed, lead.expected)
        ):
            return None
        names = self.channels if is_pause else [self.channels[channel] for channel in channels]
        when = reasons.when_usual(recent.seasons[lead.channel], self.label(lead.peak, lead.when))
        subject = reasons.channel(self.channels[lead.channel])
        reason = _reason(kind, lead, subject, reasons.length_in_words(length), when)
        if len(names) > 1 and not is_pause:
            named = " and ".join(map(reasons.channel, names[1:3]))
            others = named if len(names) <= 3 else f"{len(names) - 1} other channels"
            reason += f"; {others} {'was' if len(names) == 2 else 'were'} also affected"
        observed = None if kind in ("gap", "noise") else lead.observed
        expected = None if kind in ("gap", "noise", "stuck") else lead.expected
        counted = [m for m in group.members if m.sign in SIGNS[self.options.direction] or m.kind != LEVEL]
        # A score only echoes a departure, and by an amount that depends on the detector.
        severity = max(counted, key=lambda m: (m.kind != SCORE and m.severity >= 1, m.severity)).severity
        severity /= self.options.threshold
        severity = round(severity, 2) if severity >= 1 else min(round(severity, 2), 0.99)
        incident = Incident(
            self.series,
            kind,
            severity,
            start,
            end,
            first.first[1],
            last.last[1],
            list(names),
            observed,
            expected,
            reason,
        )
        return Described(incident, span, lead)

    def _wanted(self, group: Group) -> list[Member]:
        """The members that say where the incident lies: those with the sharpest view of it."""
        if group.outage is not None:
            return [member for member in group.members if member.kind == group.outage]
        enough = min(1, group.severity)
        levels = [member for member in group.members if member.kind in (LEVEL, STUCK)]
        others = [member for member in group.members if member not in levels and member.severity >= enough]
        wanted = [m for m in levels if m.sign in SIGNS[self.options.direction] and m.severity >= enough]
        if any(member.severity >= enough for member in levels):
            rows = max(member.stop for member in levels) - min(member.start for member in levels)
            noisy = [
                m
                for m in others
                if m.kind == NOISE
                and m.sign > 0
                and m.rows > max(sum(one.rows for one in levels) * 2, rows / 2, 24)
            ]
            return wanted + noisy
        if relations := [member for member in others if member.kind == RELATION]:
            culprit = max(relations, key=lambda member: member.severity).channel  # the others only echo it
            return [member for member in relations if member.channel == culprit]
        sharper = [member for member in others if member.kind != SCORE] or levels
        return sharper or others

    def label(self, row: int, place: Place) -> str | int:
        if place[0] == NO_TIME:
            return place[1]
        return reasons.iso(
            self.exact_time(row) if self.exact_time else np.datetime64(place[0], "us"), self.zone
        )


def _blamed(
    group: Group, members: list[Member], span: tuple[int, int], recent: Recent
) -> tuple[list[int], list[Member]]:
    """The channels, most to blame first, and the members of the first."""
    named = {member.channel for member in members if member.kind != JOINT}
    rows = slice(max(span[0] - recent.offset, 0), span[1] - recent.offset)
    if group.outage is not None or rows.stop <= 0:
        channels = list(dict.fromkeys(m.channel for m in sorted(members, key=lambda m: -m.severity)))
        return channels, [member for member in members if member.channel == channels[0]]
    values, baseline, evidence = recent.values[rows], recent.baseline[rows], recent.evidence
    scores = None if evidence is None or evidence.channel_scores is None else evidence.channel_scores[rows]
    if members[0].kind == RELATION:
        channels = [members[0].channel]
    else:
        channels = ranked_channels(recent.values, recent.baseline, rows, named, scores)
    channel = channels[0]
    own = [member for member in members if member.channel == channel and member.kind not in (JOINT, SCORE)]
    if any(member.kind in (LEVEL, STUCK) for member in own):
        return channels, own

    like = own[0] if own else max(members, key=lambda member: member.severity)
    expected = baseline[:, channel, EXPECTED]
    if like.kind == SCORE and evidence is not None and evidence.expected is not None:
        expected = evidence.expected(*span)[:, channel]
    off = np.nan_to_num(values[:, channel] - expected)
    row = int(np.abs(off / baseline[:, channel, SPREAD]).argmax())
    kind = like.kind if own or like.kind == SCORE else LEVEL
    sign = (1 if off[row] > 0 else -1) if kind in (LEVEL, RELATION) else like.sign if kind == NOISE else 0
    if kind == RELATION:
        return channels, [max(own, key=lambda member: member.change)]
    usual = float(expected[row])
    seen = usual if np.isnan(values[row, channel]) else float(values[row, channel])
    peak = rows.start + recent.offset + row
    return channels, [
        replace(like, kind=kind, channel=channel, sign=sign, peak=peak, observed=seen, expected=usual)
    ]


def _kind(group: Group, own: list[Member], is_noise: bool) -> tuple[Kind, Member]:
    """With the member whose numbers are told."""
    if group.outage is not None:
        return "stuck" if group.outage == STUCK else "gap", own[0]
    levels = [member for member in own if member.kind == LEVEL]
    if not levels:
        kinds: dict[int, Kind] = {NOISE: "noise", RELATION: "relation", SCORE: "pattern", STUCK: "stuck"}
        return kinds[own[0].kind], own[0]
    lead = max(levels, key=lambda member: member.rows * member.severity)
    if lead.is_lasting:
        return "level_shift", lead
    is_two_sided = any(
        one is not lead and one.rows * one.change > lead.rows * lead.change / 4 for one in levels
    )
    if is_noise:
        return "noise", replace(lead, sign=0)
    if is_two_sided:
        return "pattern", lead
    return "level_shift" if lead.rows > LONGEST_SPIKE else "spike" if lead.sign > 0 else "dip", lead


def _is_noise(span: tuple[int, int], channel: int, recent: Recent) -> bool:
    """Whether the residuals change from row to row by more than they depart, and go both ways."""
    rows = slice(max(span[0] - recent.offset, 0), max(span[1] - recent.offset, 0))
    off = np.nan_to_num(recent.values[rows, channel] - recent.baseline[rows, channel, EXPECTED])
    return len(off) >= SHORTEST_NOISE and np.abs(np.diff(off)).mean() > np.abs(off).mean() > 2 * abs(
        off.mean()
    )


def _reason(kind: Kind, lead: Member, name: str, lasted: str, when: str) -> str:
    if kind == "gap" and lead.sign == PATCHY:
        return f"{name} lacked many more of its values than usual for {lasted}"
    if kind == "gap":
        return f"{name} was blank for {lasted}" if lead.kind == BLANK else f"no rows arrived for {lasted}"
    if kind == "stuck":
        return f"{name} was stuck at {lead.observed:.10g} for {lasted}"
    if kind == "noise":
        return f"{name} was {'quieter' if lead.sign < 0 else 'noisier'} than usual for {lasted}"
    seen, usual = reasons.two_numbers(lead.observed, lead.expected)
    if kind == "relation":
        return f"{name} was {seen}, where the channels that it moves with suggest about {usual}"
    if lead.kind == SCORE:
        return (
            f"{name} took an unusual shape for {lasted}"
            + f", at one point {seen} where about {usual} was expected" * (seen != usual)
        )
    instead = f"where about {usual} is usual{when}"
    by = reasons.relative_size(lead.observed, lead.expected)
    moved = f"{'rose' if lead.sign > 0 else 'fell'}{by} to {seen}"
    if kind == "pattern":
        return f"{name} left its usual pattern for {lasted}, at one point {seen} {instead}"
    if lead.is_lasting:
        return f"{name} {moved}, {instead}, and did not come back"
    if kind == "level_shift":
        return f"{name} ran {'high' if lead.sign > 0 else 'low'} for {lasted}; at worst it {moved}, {instead}"
    return f"{name} {moved}, {instead}"
