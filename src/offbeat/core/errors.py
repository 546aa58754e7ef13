"""The errors that offbeat raises on purpose. Each message is one sentence that says what to do."""


class OffbeatError(Exception):
    """Something could not be checked. The command prints the message and exits with status 2.

    Examples:
        >>> import offbeat
        >>> try:
        ...     offbeat.detector().score([1, 2, 3])
        ... except OffbeatError as error:
        ...     print(error)
        This detector has no history yet; call fit(history) first, or use scan.
    """


class InputError(OffbeatError, ValueError):
    """The data or an option cannot be used as given.

    Examples:
        >>> import offbeat
        >>> try:
        ...     offbeat.detector().fit([1, 2, 3])
        ... except InputError as error:
        ...     print(error)
        Too few rows to learn what is normal (3); give at least 10.
    """


class NotFittedError(OffbeatError, RuntimeError):
    """A detector was asked to score before it had seen a history."""


class MissingExtraError(OffbeatError, ImportError):
    """A feature needs a library that is not installed."""
