"""The jobs for those who compare or write detectors: bench, evaluate, inject and discover."""
