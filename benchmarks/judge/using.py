"""Run a script with another judge than the shipped one, such as one that was fitted without a source.

python -m benchmarks.judge.using JUDGE.json SCRIPT [ARGUMENT ...]
"""

import json
import runpy
import sys
from pathlib import Path
from unittest.mock import patch

from offbeat.engine.judge import judge

if __name__ == "__main__":
    votes = judge.Votes.from_data(json.loads(Path(sys.argv[1]).read_text()))
    del sys.argv[:2]
    with patch.object(judge, "shipped_votes", lambda: votes):
        runpy.run_path(sys.argv[0], run_name="__main__")
