"""A search's tries and its final ranking, as lines of text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from offbeat.core.escaping import printable

if TYPE_CHECKING:
    from offbeat.research.discover.final import Standing
    from offbeat.research.discover.ledger import Try

TRIES_HEADING = f"{'Try':>4}  {'Score':>6}  {'Best':>6}  {'Seconds':>7}  {'Tokens':>7}  Idea"


def try_row(one: "Try", tries: Sequence["Try"]) -> str:
    record = max(earlier.score or 0 for earlier in tries[: one.number + 1])
    score = "failed" if one.score is None else f"{one.score:.4f}"
    return (
        f"{one.number:>4}  {score}  {record:.4f}  {one.seconds + one.model_seconds:>7.1f}  "
        f"{one.tokens:>7,}  {printable(one.outcome if one.error else one.idea)}".rstrip()
    )


def try_sentence(one: "Try", best: "Try") -> str:
    took = "" if one.error else f", in {one.seconds:.2f} s"
    rank = "It is the best so far" if best == one else f"The best is try {best.number}, with {best.outcome}"
    return f"Try {one.number}: {one.outcome}{took}. {rank}."


def ranking(standings: Sequence["Standing"]) -> list[str]:
    """A heading, and a row for each."""
    width = max(len(printable(one.name)) for one in standings)
    rows = [
        f"{printable(one.name):<{width}}  {one.score:.4f}"
        + ("" if one.real is None else f"  {one.real:.4f}")
        + ("" if one.seconds is None else f"  {one.seconds:>7.2f}")
        for one in standings
    ]
    return [f"{'Detector':<{width}}  VUS-PR{'    Real' * (standings[0].real is not None)}  Seconds", *rows]
