"""The same runs over several MPI ranks."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BACKEND, CONFIGS, PROGRAM, call, command, config, report, sets
from test_accuracy import BALL
from test_datasets import PLATES, VOXELS, dataset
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
    "surfaces on a ring": [
        RING,
        "materials=[{permittivity: 30, sphere: {center: [9, 20, 2], radius: 6.3}},"
        " {permittivity: 30, sphere: {center: [9, 20, 42], radius: 6.3}},"
        " {permittivity: 0.1, cylinder: {from: [3, 9, 20.2], to: [3.1, 9, 20.5], radius: 7}}]",
        "electrodes=[{potential: 3, cylinder: {from: [25, 5, 9], to: [30, 9, 33], radius: 0.01}},"
        " {potential: 2, box: {min: [22.3, 15.2, 0.4], max: [30.5, 24.1, 20.7]}}]",
    ],
    "a film where two seams meet": [
        "boundary={y: periodic, z: periodic}",
        "materials=[{permittivity: 9, box: {min: [-1, 0.4, -1], max: [99, 28.3, 99]}}]",
    ],
    "charged surfaces and seams": [
        "boundary={x_max: {flux: z / 99}}",
        "materials=[{permittivity: [2, 3, 9], torus: {center: [12, 15, 20], radius: 7, tube: 3}}]",
        "sources.3={surface_density: 0.01, ellipsoid: {center: [12, 15, 22], radii: [4, 9, 6]}}",
        "electrodes=[{potential: z / 20, cone: {from: [28, 5, 9], to: 25, radius: [4, 1]}},"
        " {potential: 1, box: {min: [0, 3.3, 9.2], max: [0, 9.7, 20.4]}},"
        " {potential: 2, box: {min: [0, 3.3, 20.4], max: [0, 9.7, 30]}}]",
    ],
    "graded ring": [RING, DENSITY, "grid.refine=[{spacing: 0.3, around: z_max}]"],
    "free space": ["grid.nodes=[19, 15, 21]", "grid.spacing=2.2", "boundary=free_space", *CONTENTS],
    "axial": ["grid.axial=true", "boundary={x_max: free_space}", DENSITY],
    "floating islands": [
        "grid.refine=[{spacing: 0.5, around: x_max}]",
        "electrodes=[{charge: 1, sphere: {center: 21, radius: 4}},"
        " {charge: 0, box: {min: 0.5, max: [5, 5, 40]}},"
        " {charge: 0, box: {min: [5.5, 1, 1], max: 7}}]",
    ],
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
        if method == "jacobi" and name not in ("loose", "floating ring", "floating islands"):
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


def test_a_search_takes_the_same_grids_on_ranks():
    alone = report("run", config(BALL))
    shared = report("run", "problem.yaml", launcher=mpirun(3))
    assert shared["levels"] == alone["levels"] and report("inspect", "problem.h5") == shared
    assert shared["probes"]["p"]["field"] == pytest.approx(alone["probes"]["p"]["field"], abs=1e-6)
    late = report(
        "run", "problem.yaml", *sets("solver.max_seconds=1e-9"), launcher=mpirun(2), code=3
    )
    assert late["status"] == "unresolved"


def run_apart(first, second, code):
    """Runs two ranks, each with its own command, in a folder of its own."""
    words = [*mpirun(1), "-wdir", "a", *command(*first), ":", "-n", "1", "-wdir", "b"]
    done = subprocess.run([*words, *command(*second)], capture_output=True, text=True, timeout=120)
    assert done.returncode == code, done.stderr
    assert done.stderr.count("error:") == (code != 0)
    return done.stderr


def test_ranks_that_read_different_inputs_are_refused():
    for folder in "ab":
        os.mkdir(folder)
        config(PLATES + VOXELS + "\noutput: {probes: {p: 0.5, q: 0.2}}", f"{folder}/problem.yaml")
        dataset(np.ones((8, 3, 2)), file=f"{folder}/data.h5")
    job = ["run", "problem.yaml"]
    run_apart(job, job, 0)
    os.rename("a/problem.h5", "a/start.h5")
    call("run", "b/problem.yaml", "-o", "b/start.h5", *sets("solver.max_iterations=1"), code=3)
    for first, second, cause in [
        (job, [*job, *sets("boundary.z_max=2")], "boundary.z_max was '1' and is now '2'"),
        (job, [*job, *sets("solver.tolerance=0.1")], "solver.tolerance"),
        (job, [*job, *sets("output.probes={q: 0.2, p: 0.5}")], "output.probes"),
        (job, ["converge", "problem.yaml"], "its command"),
        ([*job, "--resume", "start.h5"], [*job, "--resume", "start.h5"], "to resume from"),
    ]:
        assert cause in run_apart(first, second, 2)
    dataset(np.full((8, 3, 2), 2.0), file="b/data.h5")
    for verb in ("run", "check", "converge"):
        assert "contents of a dataset" in run_apart([verb, job[1]], [verb, job[1]], 2)
    assert not Path("a/problem.h5").exists()


def test_check_plans_for_the_ranks_and_other_commands_start_no_mpi():
    job = ["check", CONFIGS / "sines.yaml", *sets("grid.nodes=200", "solver.method=multigrid")]
    assert report(*job, launcher=mpirun(2))["memory_bytes"] < 0.7 * report(*job)["memory_bytes"]
    assert call("--version", launcher=mpirun(3)).stdout.count("poisson3d") == 1
    broken = os.environ | {"OMPI_COMM_WORLD_SIZE": "2", "OMPI_MCA_pml": "no_such_thing"}
    call("run", CONFIGS / "sines.yaml")
    for words in (["--version"], ["run", "--help"], ["inspect", "sines.h5"]):
        assert call(*words, env=broken).stdout


def test_launchers_variables_are_not_taken_on_trust():
    job = ["run", CONFIGS / "sines.yaml"]
    step = {"SLURM_JOB_ID": "7", "SLURM_JOBID": "7", "SLURM_STEP_ID": "0", "SLURM_NODELIST": "n"}
    step |= os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    pmix = {"PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.7.0"}
    another_mpi = os.environ | {"PMI_SIZE": "2", "PMI_RANK": "0"}
    assert "MPI finds no others" in call(*job, env=another_mpi, code=2).stderr
    assert "--mpi=pmix" in call(*job, env=step | {"SLURM_PROCID": "1"}, code=2).stderr
    assert not os.listdir()
    assert "running alone" in call(*job, env=step).stderr
    assert call(*job, env=step | pmix | {"SLURM_PTY_PORT": "40000"}).stderr == ""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 4, reason="it needs two cores for each rank")
def test_binding_threads_costs_a_rank_none_of_its_cores():
    env = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    job = ["run", CONFIGS / "sines.yaml", "--backend", "cpu"]
    launcher = [*mpirun(2), "--bind-to", "none"]
    bound = report(*job, launcher=launcher, env=env | {"OMP_PROC_BIND": "true"})
    assert bound["device"] == report(*job, launcher=launcher, env=env)["device"]


def test_a_refusal_in_set_up_is_not_taken_for_a_signal():
    done = call("run", config("grid: {nodes: [9, 9, 1]}"), "--json", code=2, launcher=mpirun(2))
    assert "longest axis" in done.stderr and "signal" not in done.stderr
    assert json.loads(done.stdout)["status"] == "error"


def test_ranks_give_the_answer_of_one_with_a_permittivity_of_zero():
    hole = "materials=[{permittivity: 0, sphere: {center: [12, 20, 30], radius: 7.3}}]"
    job = ["run", config(BOX), *sets(hole, "neutralize=false")]
    alone = report(*job, "-o", "alone.h5")
    shared = report(*job, launcher=mpirun(2))
    assert shared["energy"] == pytest.approx(alone["energy"], rel=1e-7)
    assert len(shared["warnings"]) == len(alone["warnings"]) + 1
    found, expected = arrays("problem.h5")["potential"], arrays("alone.h5")["potential"]
    np.testing.assert_allclose(found, expected, atol=1e-7)
