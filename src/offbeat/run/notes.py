"""Say each note once, however many series it is about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from offbeat.core.phrases import listed, quoted
from offbeat.core.series import Series


def reading_notes(series: Series) -> tuple[list[str], list[str]]:
    """Those about its whole input, and its own without their heading."""
    heading = f"Series {quoted(series.id)}: "
    own = [note.removeprefix(heading) for note in series.notes if note.startswith(heading)]
    return [note for note in series.notes if not note.startswith(heading)], own


def attributed(notes: Mapping[str | None, Sequence[str]]) -> list[str]:
    """From every series' notes, each note with the series that it is about, unless it is about all.

    >>> attributed({"a": ["Sorted.", "Imputed."], "b": ["Sorted."]})
    ['Sorted.', "Series 'a': Imputed."]
    """
    about: dict[str, list[str | None]] = defaultdict(list)
    for id, own in notes.items():
        for note in dict.fromkeys(own):
            about[note].append(id)
    return [n if len(ids) == len(notes) else f"Series {listed(ids, 3)}: {n}" for n, ids in about.items()]
