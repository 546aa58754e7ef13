"""Running an untrusted program's `score(train, test)` where it can do no harm."""

from offbeat.core.sandbox.failures import ConfinementError, ProgramError
from offbeat.core.sandbox.session import Limits, Sandbox, read_program, require_confinement

__all__ = ["ConfinementError", "Limits", "ProgramError", "Sandbox", "read_program", "require_confinement"]
