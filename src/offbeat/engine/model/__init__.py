"""What is normal for one series or many: learnt from a history, saved in one file, and judged against."""

from offbeat.engine.model.learning import learn
from offbeat.engine.model.model import Model, load
from offbeat.engine.part import Part

__all__ = ["Model", "Part", "learn", "load"]
