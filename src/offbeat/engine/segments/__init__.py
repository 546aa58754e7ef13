"""Which segments of an aggregated series are behind a change."""
