"""Searching for a detector: programs are tried, confined, on synthetic anomalies in the user's own data."""
