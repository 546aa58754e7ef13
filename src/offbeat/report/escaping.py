"""Moved to offbeat.escaping."""

from offbeat.escaping import printable as printable
