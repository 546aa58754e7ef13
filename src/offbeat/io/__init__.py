"""Turn files, arrays and tables into clean series, with a note for every guess and repair."""

from offbeat.io.options import ReadOptions
from offbeat.io.reader import read, read_columns, read_each, read_with_cells

__all__ = ["ReadOptions", "read", "read_columns", "read_each", "read_with_cells"]
