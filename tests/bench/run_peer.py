"""Prints the best solve seconds and the peak bytes of: run_peer.py LAUNCHER CONFIG_TEXT PROGRAM."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

launcher, text, program = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "case.yaml").write_text(text + "\noutput: {volume: []}")
    words = [*launcher.split(), program, "run", "case.yaml", "--backend", "cpu", "--json"]
    runs = [json.loads(subprocess.run(words, cwd=folder, capture_output=True).stdout) for _ in "ab"]
print(min(run["seconds"]["solve"] for run in runs), runs[0]["peak_bytes"])
