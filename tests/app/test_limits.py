"""Memory is counted truly, and long work shows progress and can be stopped."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest
from conftest import BACKEND, CONFIGS, call, command, config, report, sets, start

on_cpu = pytest.mark.skipif(BACKEND != "cpu", reason="it measures the host")
PLATE = "electrodes=[{potential: 1, box: {min: [9, 9, 1.5], max: [690, 690, 1.7]}}]"


def peak_bytes(*words):
    """A child's peak starts at the size of its parent, so a small one stands between."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0))"
    printed = subprocess.check_output([sys.executable, "-c", script, *command(*words)], text=True)
    return 1024 * int(re.search(r"ru_maxrss=(\d+)", printed)[1])


@on_cpu
@pytest.mark.parametrize(
    "settings",
    [
        ["grid.nodes=[1200, 1200, 2]", "boundary=open"],
        ["grid.nodes=[1200, 2, 1200]", "boundary={y: {robin: {a: 1, b: 1, value: x}}}"],
        ["grid.nodes=[2, 1200, 1200]", "boundary=open", "permittivity=1 + y"],
        ["grid.nodes=[1200, 1200, 3]", "boundary=1", "output.volume=[field, density]"],
        ["grid.nodes=[1200, 1200, 3]", "output.slices.s={z: 1, quantities: [field]}"],
        ["grid.nodes=[700, 700, 4]", PLATE, "output.capacitance=true"],
        ["grid.nodes=[400000, 3, 3]"],
        ["grid.nodes=[3, 3, 400000]", "sources.0={density: z}"],
        ["grid.nodes=150", "solver.method=cg"],
        ["grid.nodes=110", "materials={permittivity: 9, sphere: {center: 55, radius: 50}}"],
    ],
    ids=lambda settings: " ".join(settings)[11:50],
)
def test_check_tells_the_memory_that_a_run_takes(settings):
    name = config("grid: {nodes: 3}\nsolver: {max_iterations: 12}\nsources: {charge: 1, at: 1}")
    planned = report("check", name, *sets(*settings))["memory_bytes"]
    taken = peak_bytes("run", name, *sets(*settings), "-q") - peak_bytes("run", name, "-q")
    assert 0.6 * planned <= taken <= 1.05 * planned


@on_cpu
@pytest.mark.parametrize(
    "nodes", ["[268435456, 3, 3]", "[2, 40000, 40000]", "[9000, 9000, 2]", 900]
)
def test_the_size_that_is_suggested_fits(nodes):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))

    job = ["run", config(f"grid: {{nodes: {nodes}}}\nboundary: {{all: open, x_min: 1}}")]
    job += [*sets("solver.max_iterations=1", "output.volume=[]"), "--threads", 2]
    fitting = re.search(r"nodes: (\[.*\])", call(*job, code=2, preexec_fn=cap).stderr)[1]
    assert report(*job, *sets("grid.nodes=" + fitting), code=3, preexec_fn=cap)["peak_bytes"] > 1e8


def test_a_long_set_up_shows_progress_and_ends_at_a_signal():
    wave = " + ".join(f"sin({n} * x * y + z)" for n in range(150))
    name = config(f"grid: {{nodes: 250}}\npermittivity: 999 + {wave}")
    with start("run", name, "--json", "--threads", 1) as process:
        assert b"setting up materials" in process.stderr.readline()
        began = time.monotonic()
        process.send_signal(signal.SIGTERM)
        output, errors = process.communicate()
    assert process.returncode == 143 and b"during set-up" in errors
    assert json.loads(output)["status"] == "interrupted" and os.listdir() == [name]
    assert time.monotonic() - began < 20  # The whole set-up would take minutes.


def test_the_solve_for_the_bound_shows_progress_and_ends_at_a_signal():
    name = config(
        "grid: {nodes: [9, 9, 60001]}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"
        "permittivity: 1 + z / 5000\nsolver: {method: jacobi}\noutput: {volume: []}"
    )
    with start("run", name) as process:
        assert any(b"bounding the error" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert 0 < report("inspect", "problem.checkpoint.h5")["bound_iterations"] < 20000


def test_a_slice_of_several_pieces_keeps_its_frames_through_a_resume():
    name = config(
        "grid: {nodes: [1100, 3, 1000]}\nboundary: {all: insulating, y_min: x + z}\n"
        "solver: {method: jacobi}\noutput: {slices: {s: {y: 1, every: 1, quantities: potential}}}"
    )
    call("run", name, *sets("solver.max_iterations=1"), code=3)
    call("run", name, *sets("solver.max_iterations=2"), "--resume", "problem.h5", code=3)
    with h5py.File("problem.h5") as file:
        first = np.add.outer(np.arange(1000), np.arange(1100)) / 6
        np.testing.assert_allclose(file["slices/s/potential_frames"][1], first)
        np.testing.assert_array_equal(file["slices/s/potential"], file["potential"][:, 1])


def test_a_weak_stopping_rule_says_what_it_did_not_meet():
    text = call("run", CONFIGS / "point_charge.yaml").stdout
    assert re.search(r"^met +max_change is within 1e-06", text, re.M)
    assert re.search(r"^not met +max_error: the error may be up to [0-9.]+%", text, re.M)
    assert "not met" not in call("run", CONFIGS / "sines.yaml").stdout
