"""The two spectral detectors of the LLM-discovery paper, behind one name."""

from offbeat.detectors.spectral.choice import Spectral

__all__ = ["Spectral"]
