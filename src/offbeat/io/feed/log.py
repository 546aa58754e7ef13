"""Notes on a feed. They are counted by kind, so that an endless feed takes no more memory."""

from offbeat.core.phrases import counted, quoted

MOST_KINDS = 100


class FeedLog:
    """A kind is a sentence with `{}` where a count of rows goes."""

    def __init__(self) -> None:
        self.lost = 0
        """How many rows were late or could not be read, and so were never judged."""
        self._counts: dict[str, int] = {}
        self._firsts: dict[str, str] = {}
        self._told: dict[str, int] = {}

    def add(self, kind: str, row: int | None = None, example: object = None, count: int = 1) -> None:
        if kind not in self._counts:
            if len(self._counts) >= MOST_KINDS:
                return
            shown = "" if example is None else f", {quoted(example)}"
            self._firsts[kind] = "" if row is None else f" (first: data row {row + 1:,}{shown})"
        self._counts[kind] = self._counts.get(kind, 0) + count if "{}" in kind else 1

    def lose(self, kind: str, row: int, example: object = None, count: int = 1) -> None:
        """`add`, for rows that are lost."""
        self.lost += count
        self.add(kind, row, example, count)

    def all(self) -> list[str]:
        return [self._sentence(kind) for kind in self._counts]

    def news(self, growth: float = 10) -> list[str]:
        """Those that are new, or whose counts have grown so many times since they were last given."""
        fresh = [kind for kind, count in self._counts.items() if count > growth * self._told.get(kind, 0)]
        self._told |= {kind: self._counts[kind] for kind in fresh}
        return [self._sentence(kind) for kind in fresh]

    def _sentence(self, kind: str) -> str:
        sentence = kind.replace("{}", counted(self._counts[kind], "row"), 1)
        return f"{sentence.removesuffix('.')}{self._firsts[kind]}."
