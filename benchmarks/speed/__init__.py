"""The time and memory of every feature. `python -m benchmarks.speed --help` says more."""
