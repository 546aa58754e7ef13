"""Findings as people and programs read them: in a terminal, a table, a figure or a page."""
