"""Running detectors over labelled benchmark files, as the papers do."""

from offbeat.research.bench.layout import BenchFile, find_files
from offbeat.research.bench.protocols import METRICS, Protocol
from offbeat.research.bench.runner import Results, run
from offbeat.research.bench.specs import DetectorSpec

__all__ = ["METRICS", "BenchFile", "DetectorSpec", "Protocol", "Results", "find_files", "run"]
