"""What a series does by itself: counters, steady growth, and daily, weekly and other cycles."""

from offbeat.rhythm.counters import as_rates
from offbeat.rhythm.finding import rhythm_notes, rhythms

__all__ = ["as_rates", "rhythm_notes", "rhythms"]
