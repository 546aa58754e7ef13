"""Live rows in, incidents out as they open and close."""

from offbeat.engine.incident import Event
from offbeat.engine.monitor.monitor import Monitor

__all__ = ["Event", "Monitor"]
