"""From a candidate to its severity."""
