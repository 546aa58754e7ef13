"""The paper's loop: show the model every try so far, and score what it writes next. Nothing is reverted."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from offbeat.core.sandbox import require_confinement
from offbeat.research.discover import brief, prompt
from offbeat.research.discover.ledger import Try
from offbeat.research.discover.models import LanguageModel, OutOfTimeError, PromptTooLongError, Reply
from offbeat.research.discover.search import Search

LEAST_CONTEXT = 1500
_LEAST_REPLY = 64


@dataclass(frozen=True)
class Budget:
    """The first three count over the whole ledger, so a search that resumes keeps to them."""

    tries: int
    minutes: float
    tokens: int
    context: int
    """Tokens for one prompt and its reply."""
    reply_tokens: int


def run(
    search: Search,
    model: LanguageModel,
    budget: Budget,
    show: Callable[[Try], None],
    say: Callable[[str], None],
) -> str:
    """Add tries until a budget is spent, and name that budget. `show` gets each try, and `say` each note."""
    require_confinement()  # before any token is paid for
    _ = search.validation
    system, context = brief.task(search.ledger.setup), budget.context
    spent = sum(one.model_seconds + one.seconds for one in search.tries if one.model)
    deadline = time.monotonic() + 60 * budget.minutes - spent
    while len(search.tries) <= budget.tries:
        began, reply_tokens = time.monotonic(), min(budget.reply_tokens, context // 3)
        if began >= deadline:
            return "minutes"
        text = prompt.trajectory(search.tries, context - reply_tokens - prompt.estimated_tokens(system))
        asked = prompt.estimated_tokens(system + text)
        left = budget.tokens - sum(one.tokens for one in search.tries) - asked
        if left < min(reply_tokens, _LEAST_REPLY):
            return "tokens"
        try:
            reply = model.ask(system, text, min(reply_tokens, left), deadline, say)
        except OutOfTimeError as late:
            say(str(late))
            return "minutes"
        except PromptTooLongError:
            if context <= LEAST_CONTEXT:
                raise
            context = max(LEAST_CONTEXT, min(context, asked + reply_tokens) * 2 // 3)
            say(f"The prompt was too long for the model, so --context is now {context:,}.")
            continue
        program, error = _program(reply)
        tokens = reply.tokens or asked + prompt.estimated_tokens(reply.text)
        seconds = round(time.monotonic() - began, 3)
        attempt, _ = search.evaluate(
            Try(program, error=error, model=model.name, model_seconds=seconds, tokens=tokens)
        )
        show(attempt)
        if error == "CutOff" and sum(one.error == error for one in search.tries) == 3:
            say(f"Replies are often cut off at {reply_tokens:,} tokens; raise --reply-tokens and --context.")
    return "tries"


def _program(reply: Reply) -> tuple[str, str | None]:
    """The program, or why there is none."""
    found = None if reply.problem == "Refused" else prompt.program_in(reply.text, is_whole=not reply.problem)
    return (found, None) if found else ("", reply.problem or "NoCode")
