"""The jobs on whole inputs: detect and fit, over one series or a fleet."""
