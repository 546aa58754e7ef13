"""From a table's columns to numbers, channels and series ids."""
