"""Fit the curves of the engine's judge."""
