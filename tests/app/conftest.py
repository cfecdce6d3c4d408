"""Runs the real program. POISSON3D names it, and POISSON3D_TEST_BACKEND its back end."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CONFIGS = ROOT / "configs"
PROGRAM = str(Path(os.environ.get("POISSON3D", ROOT / "build" / "poisson3d")).resolve())
BACKEND = os.environ.get("POISSON3D_TEST_BACKEND", "cpu")
SKIPPED = 77
NO_GPU = "built without CUDA|no NVIDIA driver|no CUDA-capable device is detected"
needs_assimp = pytest.mark.skipif(
    b"built without Assimp" in Path(PROGRAM).read_bytes(), reason="no Assimp"
)


def command(*words):
    words = [str(word) for word in words]
    if words[:1] in (["run"], ["converge"], ["check"], ["effective"]) and "--backend" not in words:
        words += ["--backend", BACKEND]
    return [PROGRAM, *words]


def call(*words, code=0, launcher=(), **options):
    done = subprocess.run(
        [*launcher, *command(*words)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == code, done.stderr
    # Even a tiny job reports the progress of its set-up if the machine is busy enough.
    done.stderr = re.sub(r"(?m)^setting up .*: \d+%, after \d+ s\n", "", done.stderr)
    return done


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command(*words), **pipes, **options)


def report(*words, **options):
    return json.loads(call(*words, "--json", **options).stdout)


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def config(text, name="problem.yaml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def pytest_sessionstart():
    """Only the lack of a GPU skips the tests. Any other failure is left for them to show."""
    probe = subprocess.run(command("check", CONFIGS / "axes.yaml"), capture_output=True, text=True)
    if BACKEND == "cuda" and probe.returncode == 2 and re.search(NO_GPU, probe.stderr):
        pytest.exit(f"skipped: {probe.stderr}", SKIPPED)


def as_config(**keys):
    """A config that writes no volume, unless its `output` asks for one."""
    return config(json.dumps({**keys, "output": {"volume": [], **keys.get("output", {})}}))


def solved(*options, **keys):
    return report("run", as_config(**keys), *options)


def refusal(**keys):
    return call("check", as_config(**keys), code=2).stderr


def charge_on(result, name=None):
    """Of one conductor, or of all."""
    conductors = result["conductors"]
    return conductors[name]["charge"] if name else sum(c["charge"] for c in conductors.values())


def grid(nodes):
    return {"nodes": nodes, "size": 2, "origin": -1}


def probed(point, **keys):
    return solved(**keys, output={"probes": {"p": point}})["probes"]["p"]
