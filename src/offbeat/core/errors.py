"""The errors that offbeat raises on purpose. Each message is one sentence that says what to do."""


class OffbeatError(Exception):
    """Something could not be checked. The command prints the message and exits with status 2."""


class InputError(OffbeatError, ValueError):
    """The data or an option cannot be used as given."""


class NotFittedError(OffbeatError, RuntimeError):
    """A detector was asked to score before it had seen a history."""


class MissingExtraError(OffbeatError, ImportError):
    """A feature needs a library that is not installed."""
