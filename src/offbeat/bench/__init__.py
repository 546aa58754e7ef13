"""Running detectors over labelled benchmark files, as the papers do."""

from offbeat.bench.candidates import Candidate
from offbeat.bench.layout import BenchFile, find_files
from offbeat.bench.protocols import METRICS, Protocol
from offbeat.bench.runner import Results, run

__all__ = ["METRICS", "BenchFile", "Candidate", "Protocol", "Results", "find_files", "run"]
