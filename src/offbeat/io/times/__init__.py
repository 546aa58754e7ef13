"""From a table's columns to times."""
