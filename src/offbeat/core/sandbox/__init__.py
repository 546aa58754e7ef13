"""Running an untrusted program's `score(train, test)` where it can do no harm."""

from offbeat.core.sandbox.failures import ConfinementError, ProgramError
from offbeat.core.sandbox.session import (
    Limits,
    Sandbox,
    parsed,
    read_program,
    require_confinement,
    takes_default,
)

__all__ = [
    "ConfinementError",
    "Limits",
    "ProgramError",
    "Sandbox",
    "parsed",
    "read_program",
    "require_confinement",
    "takes_default",
]
