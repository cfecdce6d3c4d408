"""The same runs over several MPI ranks."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BACKEND, CONFIGS, PROGRAM, call, command, config, report, sets
from test_faults import MOVIE, assert_same_run, wait_for

pytestmark = pytest.mark.skipif(
    not shutil.which("mpirun") or b"libmpi" not in Path(PROGRAM).read_bytes(), reason="no MPI"
)
RANKS = [2, 4] if BACKEND == "cuda" else [2, 3, 5]

# With 2 ranks the slabs meet at z = 20 or 21, where much of this lies.
BOX = """
grid: {nodes: [37, 30, 41]}
neutralize: true
sources: [{charge: 1, at: [9, 9, 20.5]}, {charge: -2, at: [20, 7.5, 39.5]}, {charge: 1, at: 1}]
exact: x
output:
  volume: [potential, field, density, conductor]
  slices: {edge: {z: 20.5, quantities: [potential, field]}, side: {x: 9}}
  probes: {edge: [9.5, 9, 20.2], top: [3, 3, 40], surface: [18, 15, 21]}
"""
CONTENTS = [
    "materials=[{permittivity: 300, sphere: {center: [12, 20, 34], radius: 9.3}}]",
    "electrodes=[{name: a, potential: 1, sphere: {center: [22, 15, 21], radius: 4}},"
    " {name: b, potential: 0, box: {min: [25, 3, 0], max: [30, 9, 1.5]}}]",
]
DENSITY = "sources.3={density: 1e-3 * sin(z)}"
OPEN = "boundary={all: open, z_min: insulating, z_max: {robin: {a: 1, b: 2, value: x}}}"
RING = "boundary={z: periodic, x: {normal_derivative: z / 99}, y: 1}"
PROBLEMS = {
    "fixed": ["boundary={all: {potential: x * z / 999}}"],
    "ring": ["boundary={z: periodic, x: insulating}", DENSITY],
    "ring with faces": [RING],
    "open": [OPEN],
    "loose": ["boundary=insulating", DENSITY],
    "network": [OPEN, *CONTENTS, DENSITY, "output.capacitance=true"],
    "floating ring": [RING, *CONTENTS, "electrodes.a={charge: 1, sphere: {center: 21, radius: 4}}"],
}


def mpirun(ranks):
    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet", "-n", str(ranks)]


def arrays(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, it: found.update({name: it[()]} if hasattr(it, "dtype") else {})
        )
    return {name: value for name, value in found.items() if np.asarray(value).dtype.kind in "fi"}


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("method", ["jacobi", "cg", "multigrid"])
def test_ranks_give_the_answer_of_one(name, method):
    limit = ["solver.max_iterations=55", "output.capacitance=false"] if method == "jacobi" else []
    job = ["run", config(BOX), *sets(*PROBLEMS[name], f"solver.method={method}", *limit)]
    code = 3 if limit else 0
    alone = report(*job, "-o", "alone.h5", code=code)
    expected = arrays("alone.h5")
    for ranks in RANKS[:1] if method == "cg" else RANKS:
        shared = report(*job, code=code, launcher=mpirun(ranks))
        assert shared["ranks"] == ranks and shared["warnings"] == alone["warnings"]
        assert abs(shared["iterations"] - alone["iterations"]) <= 2
        assert shared["energy"] == pytest.approx(alone["energy"], rel=1e-6)
        assert shared["exact"] == pytest.approx(alone["exact"], rel=1e-6)
        found = arrays("problem.h5")
        assert found.keys() == expected.keys()
        for key in expected.keys() - {key for key in expected if "convergence" in key}:
            scale = np.nanmax(np.abs(np.nan_to_num(expected[key])))
            np.testing.assert_allclose(found[key], expected[key], 0, 1e-6 * scale, err_msg=key)
        if method == "jacobi" and name not in ("loose", "floating ring"):
            np.testing.assert_array_equal(found["potential"], expected["potential"])
            assert shared["max_change_at"] == alone["max_change_at"]


def test_thick_slabs_overlap_their_exchange_and_keep_the_bits():
    job = ["run", config(MOVIE), *sets("grid.nodes=[60, 64, 230]", "sources.0.at=[3, 7, 116]")]
    job += sets("solver.max_iterations=60", "solver.check_every=24", "output.slices.s.every=40")
    call(*job, "-o", "alone.h5", code=3)
    call(*job, code=3, launcher=mpirun(2))
    assert_same_run("problem.h5", "alone.h5")


def test_a_signal_to_one_rank_leaves_a_checkpoint_that_other_ranks_resume():
    job = ["run", config(MOVIE), *sets("solver.max_iterations=600")]
    call(*job, "-o", "whole.h5", code=3)
    words = [*mpirun(3), *command(*job, *sets("output.checkpoint_seconds=1e-9"))]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        wait_for("problem.checkpoint.h5")
        ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGTERM)
        assert process.communicate()[1].count(b"stopped by a signal") == 1
    assert process.returncode == 143
    call(*job, "--resume", "problem.checkpoint.h5", code=3, launcher=mpirun(2))
    assert_same_run("problem.h5", "whole.h5")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (sets("grid.nodez=1"), 2, "unknown key"),
        (sets("sources.0.density=log(0.8 - z)"), 2, "the value is"),
        (sets("grid.nodes=6"), 2, "use at most 2"),
        (sets("solver.method=direct"), 2, "several ranks"),
        (["-o", "no/where.h5"], 2, "does not exist"),
        (sets("sources.0.density=1e308", "grid.size=100"), 1, "overflowed"),
    ],
)
def test_a_failure_on_any_rank_ends_all_with_one_message(words, code, cause):
    done = call("run", CONFIGS / "sines.yaml", *words, code=code, launcher=mpirun(3))
    assert done.stderr.count("error:") == 1 and cause in done.stderr


def test_a_study_runs_on_ranks():
    study = report("converge", CONFIGS / "sines.yaml", "-o", "study.h5", launcher=mpirun(3))
    assert study["order"] == pytest.approx(2, abs=0.005) and report("inspect", "study.h5") == study
