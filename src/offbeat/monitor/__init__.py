"""Live rows in, incidents out as they open and close."""

from offbeat.monitor.judging.episodes import Event
from offbeat.monitor.monitor import Monitor

__all__ = ["Event", "Monitor"]
