"""What one would write in place of `offbeat detect FILE`, with pandas and PyOD."""

import sys

import numpy as np
import pandas as pd
from pyod.models.ts_od import TimeSeriesOD

table = pd.read_csv(sys.argv[1], parse_dates=["time"], date_format="ISO8601", index_col="time")
flagged = TimeSeriesOD().fit(table.to_numpy()).labels_
starts, stops = np.flatnonzero(np.diff(flagged, prepend=0, append=0)).reshape(-1, 2).T
print(pd.DataFrame({"start": table.index[starts], "end": table.index[stops - 1]}))
