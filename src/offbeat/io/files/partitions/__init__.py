"""A long table in Parquet, perhaps in many files, cut into pieces that each hold whole series.

Only the counts of the ids pass through the process that plans. Each piece then reads its own rows.
"""

from offbeat.io.files.partitions.dataset import Dataset, find_dataset
from offbeat.io.files.partitions.parts import IdCounts, count_ids
from offbeat.io.files.partitions.pieces import Piece, cut

__all__ = ["Dataset", "IdCounts", "Piece", "count_ids", "cut", "find_dataset"]
