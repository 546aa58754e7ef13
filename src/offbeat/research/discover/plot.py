"""The plot of a search. It is redrawn after every try, so it is plain SVG that needs no library to load."""

import math
from collections.abc import Sequence

from offbeat.research.discover.ledger import Try, best

_WIDTH, _HEIGHT = 720, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 696, 44, 236
_FAILED_ROW = _BOTTOM + 16
_BLUE, _GREY, _RED = "#2563eb", "#6b7280", "#dc2626"


def as_svg(tries: Sequence[Try]) -> str:
    """A dot for each score, a line for the best so far, and a cross beneath for each failure."""
    scored = [(one.number, one.score) for one in tries if one.score is not None]
    winner, last = best(tries) or tries[0], max(1, len(tries) - 1)
    scores = [score for _, score in scored]
    levels = _ticks(min(scores), max(*scores, min(scores) + 0.04))

    def x(number: float) -> str:
        return f"{_LEFT + 12 + (_RIGHT - _LEFT - 24) * number / last:.1f}"

    def y(score: float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * (score - levels[0]) / (levels[-1] - levels[0]):.1f}"

    def text(at_x: object, at_y: object, words: str, anchor: str = "middle", colour: str = _GREY) -> str:
        return f'<text x="{at_x}" y="{at_y}" dy="4" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    title = f"VUS-PR by try. The best is {winner.score:.4f}, at try {winner.number}."
    parts = [text(_LEFT, 18, title, "start", "#111827"), text((_LEFT + _RIGHT) / 2, _HEIGHT - 12, "try")]
    for level in levels:
        parts += [f'<path d="M{_LEFT} {y(level)}H{_RIGHT}" stroke="#e5e7eb"/>']
        parts += [text(_LEFT - 8, y(level), f"{level:.2f}", "end")]
    parts += [text(x(n), _BOTTOM + 34, f"{n:.0f}") for n in _ticks(0, max(last, 5)) if n <= last]

    steps, record = f"M{x(scored[0][0])} {y(scores[0])}", -1.0
    for number, score in scored:
        is_record, record = score > record, max(score, record)
        steps += f"H{x(number)}V{y(score)}" if is_record else ""
        parts += [
            f'<circle cx="{x(number)}" cy="{y(score)}" r="3.5" fill="{_BLUE if is_record else _GREY}"/>'
        ]
    parts += [f'<path d="{steps}H{x(last)}" fill="none" stroke="{_BLUE}" stroke-width="1.5"/>']
    if failed := [one.number for one in tries if one.score is None]:
        parts += [text(_LEFT - 8, _FAILED_ROW, "failed", "end")]
        parts += [text(x(number), _FAILED_ROW, "&#215;", colour=_RED) for number in failed]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that span the range."""
    unit = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 6)
    return [step * count for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
