"""A search's folder: the one harness and ledger that every driver uses."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from offbeat.core.errors import InputError
from offbeat.core.files import atomic_text
from offbeat.core.sandbox import Limits, ProgramError
from offbeat.research.discover import brief, cases, harness, plot
from offbeat.research.discover.ledger import Ledger, Try, best

LEDGER, PROGRAM, FOUND, BRIEF, PLOT = "ledger.jsonl", "program.py", "found.py", "BRIEF.md", "progress.svg"


def data_file(folder: Path) -> Path:
    """Outside the folder, so that an agent which works there meets neither values nor labels."""
    return Path(f"{folder.resolve()}.data.npz")


def is_search(folder: Path) -> bool:
    return (folder / LEDGER).is_file()


def require_room(folder: Path) -> None:
    if is_search(folder):
        raise InputError(f"{folder} holds a search already; go on with it, or choose another --dir.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} is not an empty folder; choose another --dir, such as {folder / 'search'}."
        )


class Search:
    def __init__(self, folder: Path) -> None:
        if not is_search(folder):
            raise InputError(f"There is no search in {folder}; start one with: offbeat discover init INPUT")
        self.folder = folder
        self.ledger = Ledger(folder / LEDGER)
        self.limits = self.ledger.limits

    @classmethod
    def create(cls, folder: Path, data: cases.Data, limits: Limits, seed: int, mix: str | None) -> Self:
        """Make the folder, with the seed as try 0, or open it if the same data and options made it."""
        setup = cases.outline(data) | {"seed": seed, "mix": mix, "limits": asdict(limits)}
        if is_search(folder):
            if any(cls(folder).ledger.setup[key] != setup[key] for key in ("data", "limits")):
                raise InputError(
                    f"The search in {folder} began with other data or options; "
                    "leave out INPUT to go on with it, or choose another --dir."
                )
            return cls(folder)
        require_room(folder)
        # Tried before anything is written, so that a machine that cannot confine it is left clean.
        first, _ = _attempt(Try(brief.seed(setup)), cases.select(data, "search"), limits)
        if first.error:
            raise InputError(
                f"The seed program failed ({first.outcome}); raise the limits, or give less data."
            )
        cases.save(data_file(folder), data)
        folder.mkdir(parents=True, exist_ok=True)
        _write(folder / LEDGER, Ledger.first_lines(setup, first))
        _write(folder / PROGRAM, first.program)
        _write(folder / BRIEF, brief.for_agent(setup))
        search = cls(folder)
        search.publish()
        return search

    @property
    def tries(self) -> list[Try]:
        return self.ledger.tries

    @property
    def best(self) -> Try:
        return best(self.tries) or self.tries[0]

    @property
    def improves(self) -> bool:
        """Whether its programs start from the default's scores."""
        return "improves" in self.ledger.setup

    def load(self, purpose: cases.Purpose) -> cases.Injections:
        return cases.load(data_file(self.folder), self.ledger.setup["data"], purpose)

    @cached_property
    def validation(self) -> cases.Injections:
        return self.load("search")

    def evaluate(self, proposal: Try) -> tuple[Try, str]:
        """Score and record a try. The text is its error's own message, which may quote the data."""
        attempt, message = (
            (proposal, "") if proposal.error else _attempt(proposal, self.validation, self.limits)
        )
        attempt = self.ledger.add(attempt)
        self.publish()
        return attempt, message

    def publish(self) -> None:
        """Bring the best program and the plot up to date with the ledger."""
        written = 0
        while written != len(self.tries):  # another process may have got further meanwhile
            written = len(self.tries)
            _write(self.folder / FOUND, self.best.program)
            _write(self.folder / PLOT, plot.as_svg(self.tries))
            self.ledger = Ledger(self.ledger.path)


def _attempt(proposal: Try, injections: cases.Injections, limits: Limits) -> tuple[Try, str]:
    try:
        figures, seconds = harness.run_program(proposal.program, injections, limits)
    except ProgramError as error:
        seconds = limits.seconds if error.type == "Timeout" else 0
        return replace(proposal, error=error.type, line=error.line, seconds=seconds), error.message
    score, real = harness.means(figures, injections)
    return replace(proposal, score=score, real=real, seconds=round(seconds, 3)), ""


def _write(path: Path, text: str) -> None:
    with atomic_text(path) as file:
        file.write(text)
