"""What the user is told about a guess or a repair. It becomes a string only when it is shown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from offbeat.core.phrases import listed


class Note(NamedTuple):
    text: str
    series: tuple[str | None, ...] = ()
    """The series that it is about, unless it is about their whole input."""
    inputs: tuple[str, ...] = ()
    """The files that it is about, where there are several."""
    is_from_server: bool = False
    """A server's own warning, which may say why there was nothing to check."""

    def __str__(self) -> str:
        files = self.inputs if len(self.inputs) <= 2 else (self.inputs[0], f"{len(self.inputs) - 1:,} more")
        about = [" and ".join(files), f"Series {listed(self.series, 3)}" * bool(self.series)]
        return ": ".join([*filter(None, about), self.text])


def about_series(id: str | None, texts: Iterable[str]) -> list[Note]:
    return [Note(text, () if id is None else (id,)) for text in texts]


def each_once(notes: Mapping[str | None, Iterable[Note]]) -> list[Note]:
    """From every series' notes, those about the input, and then each other with the series that have it.

    >>> notes = {"a": about_series("a", ["Sorted.", "Merged."]), "b": about_series("b", ["Sorted."])}
    >>> list(map(str, each_once(notes)))
    ['Sorted.', "Series 'a': Merged."]
    """
    shared: dict[Note, None] = {}
    owners: dict[str, dict[str | None, None]] = defaultdict(dict)
    for id, own in notes.items():
        for note in own:
            if note.series:
                owners[note.text][id] = None
            else:
                shared[note] = None
    rest = (Note(text, () if len(ids) == len(notes) else tuple(ids)) for text, ids in owners.items())
    return list(shared | dict.fromkeys(rest))
