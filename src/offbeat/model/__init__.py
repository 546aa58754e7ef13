"""What is normal for one series or many: learnt from a history, saved in one file, and judged against."""

from offbeat.model.learning import learn
from offbeat.model.model import Model, load

__all__ = ["Model", "learn", "load"]
