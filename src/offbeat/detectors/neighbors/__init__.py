"""The default detector: a window is anomalous when nothing like it has been seen."""

from offbeat.detectors.neighbors.detector import Neighbors

__all__ = ["Neighbors"]
