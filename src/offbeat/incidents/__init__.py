"""From a detector's evidence to a short list of incidents."""

from offbeat.incidents.incident import Incident

__all__ = ["Incident"]
