"""How a confined program fails, told so that no data can ride along."""

import builtins

from offbeat.core.errors import OffbeatError

MEANINGS = {
    "Crash": "its process died",
    "Timeout": "it ran past the time limit",
    "MemoryError": "it ran past the memory limit",
    "NoFunction": "it defines no function score(train, test)",
    "WrongShape": "it did not return one number for each row of test",
    "NotFinite": "its scores hold NaN or infinity",
    "PermissionError": "it tried to use a file, the network, a thread or a process",
    "ModuleNotFoundError": "only NumPy and the standard library can be imported",
}
_EXCEPTIONS = {
    name
    for name, kind in vars(builtins).items()
    if isinstance(kind, type) and issubclass(kind, BaseException)
}
_TYPES = {*MEANINGS, *_EXCEPTIONS, "LinAlgError", "AxisError"}


class ConfinementError(OffbeatError):
    """This machine cannot confine a program, so none was run."""


class ProgramError(OffbeatError):
    """A confined program failed.

    `type` is one of a fixed set of names and `line` is a line of the program, so both are safe to pass on.
    `message` is the program's own text, which may quote the data.
    """

    def __init__(self, type: str, line: int | None = None, message: str = "") -> None:
        super().__init__(type, line, message)
        self.type = type if type in _TYPES else "Exception"
        self.line = line
        self.message = message

    def __str__(self) -> str:
        return describe(self.type, self.line, MEANINGS.get(self.type, ""))


def describe(type: str, line: int | None, meaning: str = "") -> str:
    return type + (f" on line {line}" if line else "") + (f": {meaning}" if meaning else "")
