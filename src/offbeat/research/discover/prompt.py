"""From the ledger to a prompt, and from a reply to a program."""

import re
import textwrap
from collections.abc import Sequence

from offbeat.research.discover.ledger import Try, best

CHARACTERS_PER_TOKEN = 3
"""Fewer than usual, since code and numbers take more tokens than prose."""

_ASK = "Write the next try. Reply with a sentence on your idea, then the whole file in one ```python block."
_BLOCK = re.compile(r"^[ \t]*(`{3,})[^\n`]*\n(.*?)^[ \t]*\1", re.DOTALL | re.MULTILINE)
_THINKING = re.compile(r"<think>.*?(</think>|\Z)", re.DOTALL)
_FUNCTION = re.compile(r"^def score\b", re.MULTILINE)


def estimated_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1


def trajectory(tries: Sequence[Try], tokens: int) -> str:
    """Every try in order, within about so many tokens.

    Room goes first to the best and the latest program, then to a line for each try, and then to the other
    programs. In each group the newest come first.
    """
    winner = best(tries) or tries[0]
    closing = f"The best so far is try {winner.number}, with {winner.outcome}.\n{_ASK}"
    room = tokens * CHARACTERS_PER_TOKEN - len(closing)
    shown: dict[int, str] = {}
    wishes = [(one, form) for one in (winner, tries[-1]) for form in (_in_brief, _in_full)]
    wishes += [(one, form) for form in (_in_brief, _in_full) for one in reversed(tries)]
    for one, form in wishes:
        if form is _in_brief and one.number in shown:
            continue
        text = form(one)
        if (more := len(text) - len(shown.get(one.number, ""))) <= room:
            shown[one.number], room = text, room - more
    return "".join(shown[number] for number in sorted(shown)) + closing


def _in_brief(one: Try) -> str:
    return f"Try {one.number}: {one.outcome}. {one.idea}".rstrip() + "\n\n"


def _in_full(one: Try) -> str:
    if not one.program:
        return _in_brief(one)
    took = f", in {one.seconds:.1f} s" if one.score is not None else ""
    return f"Try {one.number}: {one.outcome}{took}.\n```python\n{one.program.rstrip()}\n```\n\n"


def program_in(reply: str, is_whole: bool) -> str | None:
    """The last complete code block that defines the function. Of a whole reply, any code will do."""
    reply = _THINKING.sub("", reply.replace("\r\n", "\n"))
    blocks = [textwrap.dedent(block) for _, block in _BLOCK.findall(reply)]
    found = [block for block in blocks if _FUNCTION.search(block)]
    if is_whole and not found:
        bare = re.sub(
            r"\A.*?```[^\n]*\n|`+\s*\Z", "", reply, flags=re.DOTALL
        )  # with no fence, or an open one
        found = [bare] if _FUNCTION.search(bare) else blocks
    return found[-1].strip("\n") + "\n" if found else None
