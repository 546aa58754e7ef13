"""Made-up anomalies, and a made-up series whose faults are known."""

from offbeat.research.synthetic.generator import Anomaly, Injection, inject, random_source
from offbeat.research.synthetic.mixes import MIXES, choose_mix
from offbeat.research.synthetic.service import Example, Fault, example
from offbeat.research.synthetic.shapes import SHAPES

__all__ = [
    "MIXES",
    "SHAPES",
    "Anomaly",
    "Example",
    "Fault",
    "Injection",
    "choose_mix",
    "example",
    "inject",
    "random_source",
]
