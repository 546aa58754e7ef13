"""Libraries that come with an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from offbeat.core.errors import MissingExtraError


def installing(extra: str) -> str:
    return f"in a clone of offbeat, run: pip install '.[{extra}]'"


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put imports inside, so that a missing library says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs {error.name}, which comes with the {extra} extra; {installing(extra)}"
        ) from error
