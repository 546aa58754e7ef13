"""A long table in Parquet, perhaps in many files, cut into pieces that each hold whole series.

Only a census of the ids passes through the process that plans. Each piece then reads its own rows.
"""

from offbeat.io.partitions.dataset import Dataset, find_dataset
from offbeat.io.partitions.parts import Census, take_census
from offbeat.io.partitions.pieces import Piece, cut

__all__ = ["Census", "Dataset", "Piece", "cut", "find_dataset", "take_census"]
