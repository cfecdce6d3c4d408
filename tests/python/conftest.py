"""Tests the module. POISSON3D names the program, and POISSON3D_TEST_BACKEND the back end."""

import json
import os
import subprocess
import sys
from pathlib import Path

import poisson3d
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("POISSON3D", ROOT / "build" / "poisson3d")).resolve())
BACKEND = os.environ.get("POISSON3D_TEST_BACKEND", "cpu")
SKIPPED = 77

CUBE = {"grid": {"nodes": [13, 11, 9], "size": 1}}
DEVICE = {
    "grid": {"nodes": 25, "size": 1},
    "materials": [{"permittivity": 4, "sphere": {"center": [0.3, 0.6, 0.6], "radius": 0.19}}],
    "electrodes": [
        {"name": "tip", "potential": 1, "sphere": {"center": [0.7, 0.3, 0.4], "radius": 0.18}},
        {"name": "island", "charge": 0.1, "box": {"min": [0.6, 0.7, 0.2], "max": [0.8, 0.85, 0.5]}},
    ],
    "sources": [{"charge": 0.3, "at": [0.2, 0.2, 0.8]}],
}


def solve(config, settings=None, **options):
    return poisson3d.solve(config, settings, BACKEND, **options)


def solver_of(config, settings=None, **options):
    return poisson3d.Solver(config, settings, BACKEND, **options)


def command(*words, config=None):
    """What the program prints with --json. A config goes to its standard input."""
    words = [*words, "--json"] + (["--backend", BACKEND] if words[0] != "inspect" else [])
    text = None if config is None else json.dumps(config)
    done = subprocess.run([PROGRAM, *words], input=text, capture_output=True, text=True)
    return json.loads(done.stdout)


def start_script(text, imports=("poisson3d",), **options):
    lines = f"import {', '.join(imports)}\nBACKEND = {BACKEND!r}\n{text}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([sys.executable, "-c", lines], text=True, **pipes)


def run_script(text, imports=("poisson3d",)):
    process = start_script(text, imports)
    printed, complaints = process.communicate(timeout=300)
    assert process.returncode == 0, complaints
    return printed


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_sessionstart():
    """Only the lack of a GPU skips the tests. Any other failure is left for them to show."""
    try:
        solve(CUBE)
    except poisson3d.InputError as error:
        causes = ("built without CUDA", "no NVIDIA driver", "no CUDA-capable device is detected")
        if any(cause in str(error) for cause in causes):
            pytest.exit(f"skipped: {error}", SKIPPED)
