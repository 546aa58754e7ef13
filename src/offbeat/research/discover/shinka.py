"""A search's folder as a task for ShinkaEvolve, on the same harness and ledger."""

import json
import sys

from offbeat.core.files import atomic_text
from offbeat.research.discover import brief
from offbeat.research.discover.search import Search

CONFIG = "shinka.yaml"

_EVALUATE = '''\
"""Scores a program for ShinkaEvolve. offbeat runs it confined; it is never imported here."""

import argparse
import json
import subprocess
from pathlib import Path

# ShinkaEvolve runs a copy of this file, elsewhere and perhaps under another Python.
PYTHON = {python!r}
SEARCH = {folder!r}

parser = argparse.ArgumentParser()
parser.add_argument("--program_path", required=True)
parser.add_argument("--results_dir", required=True, type=Path)
options = parser.parse_args()

command = [PYTHON, "-P", "-m", "offbeat", "discover", "eval", "--format", "json"]
command += ["--dir", SEARCH, "--program", options.program_path]
result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
metrics = {{
    "combined_score": result["score"] or 0.0,
    "public": {{"seconds": result["seconds"]}},
    "private": {{}},
    "text_feedback": result["outcome"],
}}
correct = {{"correct": not result["error"], "error": result["error"] and result["outcome"]}}

options.results_dir.mkdir(parents=True, exist_ok=True)
(options.results_dir / "metrics.json").write_text(json.dumps(metrics))
(options.results_dir / "correct.json").write_text(json.dumps(correct))
print(result["outcome"])
'''


def export(search: Search) -> None:
    # JSON is YAML. With no embedding model, ShinkaEvolve calls only the models that the user names.
    config = {
        "task_sys_msg": brief.task(search.ledger.setup),
        "use_text_feedback": True,
        "embedding_model": None,
    }
    files = {
        "initial.py": f"# EVOLVE-BLOCK-START\n{search.tries[0].program}\n\n# EVOLVE-BLOCK-END\n",
        "evaluate.py": _EVALUATE.format(python=sys.executable, folder=str(search.folder.resolve())),
        CONFIG: json.dumps({"evo": config}, indent=2) + "\n",
    }
    for name, text in files.items():
        with atomic_text(search.folder / name) as file:
            file.write(text)
