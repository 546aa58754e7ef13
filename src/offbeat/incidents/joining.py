"""From flags to one group for each problem."""

from itertools import chain

from offbeat.incidents.flag import Flag

OUTAGES = ("pause", "blank", "stuck")
NEAR_ROWS = 12
"""Flags this close are one problem ..."""
NEAR_SHARE = 2.0
"""... and so are flags apart by less than this many times the length of the shorter."""
FAIR_PART = 0.2
"""A stretch deep inside another channel's is a problem of its own if it is under this share of it."""
REPEATS = 4
"""This many like problems in one channel are one spell ..."""
SPELL_PARTS = 256
"""... if each follows the last within one such part of the series."""
SAME_OUTAGE = 0.8
"""Blank or stuck channels are one problem when they share this much of their span."""


def join(flags: list[Flag], rows: int) -> list[list[Flag]]:
    """Group the flags, each group with its most severe first, and the groups in time order."""
    flags = sorted(flags, key=lambda flag: flag.start)
    groups = [[flag] for flag in flags if flag.cause == "pause"]
    # A dead sensor must not swallow what happens to the others meanwhile.
    groups += _same_span([flag for flag in flags if flag.cause == "blank"])
    groups += _same_span([flag for flag in flags if flag.cause == "stuck"])
    departures = [flag for flag in flags if flag.cause not in OUTAGES]
    problems = [problem for group in _touching(departures) for problem in _by_problem(direct(group))]
    groups += _with_repeats_joined(problems, rows // SPELL_PARTS)
    return sorted((sorted(group, key=lambda flag: -flag.severity) for group in groups), key=span)


def span(group: list[Flag]) -> tuple[int, int]:
    """The group's start and exclusive stop."""
    return min(flag.start for flag in group), max(flag.stop for flag in group)


def separate_times(flags: list[Flag]) -> int:
    """How many stretches the flags make that do not touch."""
    return len(_touching(sorted(flags, key=lambda flag: flag.start)))


def _touching(flags: list[Flag]) -> list[list[Flag]]:
    groups: list[list[Flag]] = []
    start = stop = 0
    for flag in flags:
        if groups and flag.start - stop <= _reach(groups[-1], stop - start, flag):
            groups[-1].append(flag)
            stop = max(stop, flag.stop)
        else:
            groups.append([flag])
            start, stop = flag.start, flag.stop
    return groups


def _reach(group: list[Flag], rows: int, flag: Flag) -> float:
    """A broken relation shows only while the two sides happen to differ, so its parts lie further apart."""
    is_relation = "relation" in (group[-1].cause, flag.cause) and group[-1].channel == flag.channel
    return max(NEAR_ROWS, NEAR_SHARE * min(rows, flag.rows), max(rows, flag.rows) if is_relation else 0)


def _with_repeats_joined(problems: list[list[Flag]], reach: int) -> list[list[Flag]]:
    """A channel that keeps spiking or dipping for a spell has one problem."""
    spells: list[list[list[Flag]]] = []
    latest: dict[tuple[int, int], list[list[Flag]]] = {}
    for problem in sorted(problems, key=span):
        (start, stop), lead = span(problem), max(problem, key=lambda flag: flag.severity)
        kind = lead.channel, lead.sign
        if stop - start > reach or any(flag.channel != lead.channel for flag in problem):
            spells.append([problem])
        elif kind in latest and start - span(latest[kind][-1])[1] <= reach:
            latest[kind].append(problem)
        else:
            latest[kind] = [problem]
            spells.append(latest[kind])
    joined = [list(chain(*spell)) for spell in spells if len(spell) >= REPEATS]
    return joined + [problem for spell in spells if len(spell) < REPEATS for problem in spell]


def _by_problem(flags: list[Flag]) -> list[list[Flag]]:
    """Join channels whose stretches share a start, an end or a fair part of the longer one.

    So a week of high disk use does not swallow a minute of errors somewhere in the middle.
    """
    channels: dict[int, list[Flag]] = {}
    for flag in flags:
        channels.setdefault(flag.channel, []).append(flag)
    stretches = [(span(group), group) for own in channels.values() for group in _touching(own)]
    problems: list[tuple[int, int, list[Flag]]] = []
    for (start, stop), group in sorted(stretches, key=lambda entry: entry[0][0] - entry[0][1]):
        near = max(NEAR_ROWS, stop - start)
        for first, last, problem in problems:
            touches = start - near <= last and stop + near >= first
            deep_inside = start - near > first and stop + near < last
            if touches and (not deep_inside or stop - start >= FAIR_PART * (last - first)):
                problem += group
                break
        else:
            problems.append((start, stop, group))
    return [problem for _, _, problem in problems]


def _same_span(flags: list[Flag]) -> list[list[Flag]]:
    groups: list[list[Flag]] = []
    for flag in flags:
        for group in groups:
            first = group[0]
            if min(first.stop, flag.stop) - flag.start >= SAME_OUTAGE * max(first.rows, flag.rows):
                group.append(flag)
                break
        else:
            groups.append([flag])
    return groups


def direct(group: list[Flag]) -> list[Flag]:
    """Drop the echoes: a fault in one channel breaks the relations of all that move with it."""
    own = [flag for flag in group if flag.cause != "relation"]
    relations = [flag for flag in group if flag.cause == "relation"]
    if any(flag.cause != "spread" for flag in own) or not relations:
        # The spread blurs bounds that a sharper flag of the same stretch has right.
        sharp = [flag for flag in own if flag.cause != "spread"]
        return [f for f in own if f.cause != "spread" or not any(covers(other, f) for other in sharp)]
    culprit = max(group, key=lambda flag: flag.severity).channel
    return [flag for flag in group if flag.channel == culprit or flag.cause != "relation"]


def covers(flag: Flag, other: Flag) -> bool:
    return (
        flag.channel == other.channel
        and 2 * (min(flag.stop, other.stop) - max(flag.start, other.start)) > other.rows
    )
