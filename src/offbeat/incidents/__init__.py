"""From a detector's evidence to a short list of incidents."""

from offbeat.incidents.incident import Incident
from offbeat.incidents.options import Options
from offbeat.incidents.survey import require_rows, survey
from offbeat.incidents.verdict import Verdict, judge

__all__ = ["Incident", "Options", "Verdict", "judge", "require_rows", "survey"]
