"""Detectors turn finite arrays into evidence. They never print, read files or threshold."""

from offbeat.detectors.base import Detector
from offbeat.detectors.registry import DEFAULT, REGISTRY, detector

__all__ = ["DEFAULT", "REGISTRY", "Detector", "detector"]
