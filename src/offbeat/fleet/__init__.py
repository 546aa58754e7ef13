"""The main job over many series: find the inputs, share out the work, and gather what it gave."""

from offbeat.fleet.inputs import TABLE_SUFFIXES, Inputs, find_inputs
from offbeat.fleet.running import Run, histories, run

__all__ = ["TABLE_SUFFIXES", "Inputs", "Run", "find_inputs", "histories", "run"]
