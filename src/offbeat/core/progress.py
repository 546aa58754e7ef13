"""How work deep inside a call, such as training a network, tells whoever asked how far it has come."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[int, int, str], None]
"""Called with the steps done, their total, and what is being done."""

SECONDS_BEFORE_SHOWING = 0.7

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(done: int, total: int, what: str) -> None:
    """Say how far some work has come. With no listener, this does nothing.

    Args:
        done: The steps done so far.
        total: All the steps.
        what: What is being done.

    Examples:
        >>> with reporting_to(print):
        ...     report(3, 10, "Training")
        3 10 Training
    """
    if listener := _listener.get():
        listener(done, total, what)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Send the reports of everything inside to `listener`.

    Args:
        listener: A function of the steps done, their total, and what is being done.

    Examples:
        >>> with reporting_to(lambda done, total, what: print(f"{what}: {done / total:.0%}")):
        ...     report(3, 10, "Training")
        Training: 30%
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def bar(first_step: str = "Working") -> Iterator[Listener]:
    """Draw a bar on standard error once the work inside proves long, and give a function that moves it.

    Reports from inside get a second line, which goes when they are done.

    Args:
        first_step: The bar's first label.

    Examples:
        >>> with bar() as move:
        ...     move(1, 2, "Reading")
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    display = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    outer, outer_has_total = display.add_task(first_step, total=None), False
    inner = None

    def move_outer(done: int, total: int, what: str) -> None:
        # A single step has no share to show, so it gets a new, pulsing bar.
        nonlocal outer, outer_has_total
        if total <= 1 and outer_has_total:
            display.remove_task(outer)
            outer = display.add_task("", total=None)
        outer_has_total = total > 1
        display.update(outer, completed=done, total=total if outer_has_total else None, description=what)

    def move_inner(done: int, total: int, what: str) -> None:
        nonlocal inner
        if done < total:
            inner = display.add_task(what) if inner is None else inner
            display.update(inner, completed=done, total=total, description=what)
        elif inner is not None:
            display.remove_task(inner)
            inner = None

    delay = threading.Timer(SECONDS_BEFORE_SHOWING, display.start)
    delay.start()
    try:
        with reporting_to(move_inner):
            yield move_outer
    finally:
        delay.cancel()
        delay.join()
        if display.live.is_started:
            display.stop()
