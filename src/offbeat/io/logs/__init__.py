"""Event logs: recognise one, and aggregate its rows into a series."""
