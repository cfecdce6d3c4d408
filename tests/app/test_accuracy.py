"""`run` with an accuracy: what it reports, how it ends, and how it goes on."""

import math
import os
import resource
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import CONFIGS, ROOT, call, config, report, sets, start
from test_datasets import dataset
from test_faults import wait_for

CUBE = """
accuracy: 1e-2
boundary: free_space
electrodes: [{name: cube, potential: 1, box: {min: 0, max: 1}}]
"""
CUBE_CHARGE = 8.302326
# A ball of radius 1, and a charge of 1 at 3 from its centre. Its image is -1/3, at 1/3.
BALL = """
accuracy: 1e-3
grid: {axial: true}
boundary: free_space
electrodes: [{name: ball, potential: 0, sphere: {center: 0, radius: 1}}]
sources: [{charge: 1, at: [0, 0, 3]}]
output: {capacitance: true, unit_potentials: true, probes: {p: [0, 0, 2], on: [0, 0, 3]}}
"""
PLATES = "accuracy: 1e-4\ngrid: {size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"


def assert_covers(result, name, truth):
    quantity = result["quantities"][name]
    assert abs(quantity["extrapolated"] - truth) <= quantity["uncertainty"], name


def grids_of(result):
    return [level["nodes"] for level in result["levels"]]


def test_a_config_with_no_grid_gets_its_answer_and_shows_its_grids():
    done = call("run", config(CUBE))
    result = report("inspect", "problem.h5")
    assert result["status"] == "converged" and result["accuracy"]["met"]
    assert 0 < result["accuracy"]["reached"] <= result["accuracy"]["target"] == 1e-2
    assert_covers(result, "conductors.cube.charge", CUBE_CHARGE)
    assert_covers(result, "energy", CUBE_CHARGE / 2)
    assert "0.01 is met" in done.stdout and "uncertainty" in done.stdout
    for nodes in grids_of(result):
        assert " x ".join(map(str, nodes)) in done.stderr
    assert "all figures are within" in done.stderr
    assert sorted(os.listdir()) == ["problem.h5", "problem.xdmf", "problem.yaml"]


def test_figures_are_best_estimates_and_volumes_the_finest_grids():
    result = report("run", config(BALL))
    assert report("inspect", "problem.h5") == result and result["accuracy"]["met"]
    truths = {
        "conductors.ball.charge": -1 / 3,
        "capacitance.ball.ball": 4 * math.pi,
        "probes.p.potential": (1 - 1 / 5) / (4 * math.pi),
        "probes.p.field.z": (-1 - 3 / 25) / (4 * math.pi),
        "unit_potentials.ball.probes.p.potential": 1 / 2,
    }
    for name, truth in truths.items():
        assert_covers(result, name, truth)
    best = {name: quantity["extrapolated"] for name, quantity in result["quantities"].items()}
    assert result["conductors"]["ball"]["charge"] == best["conductors.ball.charge"]
    assert result["capacitance"]["matrix"] == [[best["capacitance.ball.ball"]]]
    assert result["probes"]["p"]["field"][2] == best["probes.p.field.z"]
    for name in ("energy", "probes.on.potential"):
        assert not result["quantities"][name]["has_limit"] and best[name] is None
    with h5py.File("problem.h5") as file:
        assert list(file["potential"].shape[::-1]) == result["nodes"] == grids_of(result)[-1]
        assert file["accuracy"].attrs["met"] == 1
        unit = file["unit_potentials/ball/probes/potential"][0]
        assert unit == best["unit_potentials.ball.probes.p.potential"]
        stored = file["input/config"].asstr()[()]
    for group in ("accuracy", "quantities"):
        xr.open_dataset("problem.h5", engine="h5netcdf", group=group).load().close()
    assert report("run", config(stored, "again.yaml"))["levels"] == result["levels"]


def test_the_two_spheres_of_the_examples():
    result = report("run", CONFIGS / "two_spheres.yaml")
    assert_covers(result, "capacitance.left.left", 15.745948)
    assert_covers(result, "capacitance.right.left", -6.602038)


def test_the_grids_are_the_same_on_any_threads_and_check_gives_the_first():
    first = report("check", config(CUBE))
    results = [report("run", "problem.yaml", "--threads", count) for count in (1, 3)]
    assert results[0]["levels"] == results[1]["levels"]
    assert results[0]["quantities"] == results[1]["quantities"]
    shown = call("run", "problem.yaml").stderr
    assert f"grid 1, {' x '.join(map(str, first['nodes']))} nodes" in shown
    assert first["accuracy"] == {"target": 1e-2}


def test_the_option_sets_the_key_and_a_count_is_the_coarsest_grid():
    name = config("grid: {nodes: 5, size: 1}\nsources: [{density: 1}]")
    assert report("run", name)["accuracy"] is None
    result = report("run", name, "--accuracy", "1e-2")
    assert result["accuracy"]["met"] and grids_of(result)[0] == [5, 5, 5]
    # The sum over odd l, m, n of 256 / (pi^8 (l m n)^2 (l^2 + m^2 + n^2)).
    odd = np.arange(1.0, 200, 2) ** 2
    a, b, c = np.meshgrid(odd, odd, odd)
    assert_covers(result, "energy", np.sum(256 / (math.pi**8 * a * b * c * (a + b + c))))


def test_layers_in_an_expression_or_an_image_are_found():
    image = dataset(np.where(np.arange(10) < 3, 1.0, 10).reshape(10, 1, 1), "centering: cells")
    for permittivity in ("'z < 0.3 ? 1 : 10'", image):
        result = report("run", config(f"{PLATES}permittivity: {permittivity}"))
        assert result["accuracy"]["met"]
        assert_covers(result, "conductors.z_max.charge", 1 / (0.3 + 0.7 / 10))


def test_where_all_is_zero_the_accuracy_is_met():
    result = report("run", config("accuracy: 1e-6\ngrid: {size: 1}\noutput: {probes: {p: 0.3}}"))
    assert result["accuracy"]["met"] and result["probes"]["p"]["potential"] == 0


def test_a_coarse_grid_does_not_count_until_it_sees_a_peak():
    text = "grid: {nodes: [5, 5, 1], size: 1}\nsources: [{density: '1 + 1e3 * exp(-((x - 0.29)^2"
    name = config(text + " + (y - 0.46)^2) / 0.015^2)'}]\nboundary: {all: insulating, x_min: 0}")
    result = report("run", name, "--accuracy", "1e-3")
    assert_covers(result, "conductors.x_min.charge", -1 - 1e3 * math.pi * 0.015**2)
    assert "a peak or a layer" in call("converge", name).stderr


def test_a_grid_that_fails_leaves_the_result_of_the_one_before():
    text = "grid: {nodes: [5, 5, 1], size: 1}\nsources: [{density: 'x == 1 / 16 ? log(0) : 1'}]"
    result = report("run", config(text), "--accuracy", "1e-6", code=3)
    assert result["nodes"] == [13, 13, 1] and "the next grid failed" in result["warnings"][-1]


def test_many_probes_make_a_file_in_proportion():
    probes = {f"p{i}": [i / 150, 0.3, 0] for i in range(150)}
    text = f"accuracy: 0.1\ngrid: {{nodes: [9, 9, 1], size: 1}}\noutput: {{probes: {probes}}}"
    result = report("run", config(text), *sets("sources=[{density: 1}]"))
    assert report("inspect", "problem.h5") == result
    assert Path("problem.h5").stat().st_size < 2000 * len(result["quantities"])
    with xr.open_dataset("problem.h5", engine="h5netcdf", group="quantities") as quantities:
        assert quantities["energy"].dims == ("spacing",)


def test_charges_that_cancel_are_no_scale_and_a_smooth_wall_has_an_energy():
    text = """
accuracy: 1e-3
grid: {size: [1.37, 0.83, 1], coordinates: {z: [0]}}
boundary: {x: periodic, y_min: "cos(2 * pi * x / 1.37 + 0.4)", y_max: 0}
output: {probes: {a: [0.31, 0.11, 0], b: [1.36, 0.4, 0]}}
"""
    result = report("run", config(text), *sets("solver.max_seconds=60"))
    assert_covers(result, "conductors.y_min.charge", 0)
    assert_covers(result, "energy", math.pi / 2 / math.tanh(2 * math.pi * 0.83 / 1.37))


def test_a_junction_in_an_expression_is_of_second_order():
    text = """
accuracy: 1e-4
grid: {size: 1, coordinates: {x: [0], y: [0]}}
boundary: {z_max: insulating}
sources: [{density: "z < 0.41 ? 0 : z < 0.53 ? -1 : z < 0.57 ? 3 : 0"}]
output: {probes: {p: [0, 0, 0.9]}}
"""
    result = report("run", config(text))
    assert_covers(result, "probes.p.potential", 0.12 * 0.16 / 2)
    assert result["nodes"][2] < 1000


def test_a_lone_probe_is_measured_from_zero():
    wall = "{robin: {a: 1, b: 1}}"
    text = f"grid: {{size: 1}}\nboundary: {{all: insulating, z: {wall}}}\nsources: [{{density: z}}]"
    result = report("run", config(text + "\noutput: {probes: {p: 0.3}}"), "--accuracy", "1e-3")
    assert_covers(result, "probes.p.potential", 2 / 9 * 1.3 - 0.3**3 / 6)


def test_a_search_that_runs_out_of_time_keeps_its_result_and_goes_on():
    whole = report("run", config(BALL), "-o", "whole.h5")
    cut = report("run", "problem.yaml", *sets("solver.max_seconds=1e-9"), code=3)
    assert cut["status"] == "unresolved" and report("inspect", "problem.h5") == cut
    assert cut["accuracy"] == {"target": 1e-3, "reached": None, "met": False}
    assert cut["quantities"]["conductors.ball.charge"]["uncertainty"] is None
    assert "max_seconds" in cut["warnings"][-1]
    assert report("run", "problem.yaml", "--resume", "problem.h5")["levels"] == whole["levels"]


def test_a_search_that_runs_out_of_memory_keeps_its_honest_bars():
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (450 << 20, 450 << 20))

    words = ("run", config(CUBE), "--accuracy", "3e-5", "--backend", "cpu", "--threads", 2)
    result = report(*words, code=3, preexec_fn=capped)
    assert result["status"] == "unresolved" and result["accuracy"]["reached"] > 3e-5
    assert "on the next grid" in result["warnings"][-1]
    assert_covers(result, "conductors.cube.charge", CUBE_CHARGE)


def test_an_accuracy_under_the_remainder_of_free_space_is_given_up():
    result = report("run", config(BALL), "--accuracy", "1e-5", *sets("sources=[]"), code=3)
    assert "finer grids do not lower" in result["warnings"][-1]
    assert result["accuracy"]["reached"] < 1e-4
    assert_covers(result, "capacitance.ball.ball", 4 * math.pi)


def test_an_interrupted_search_keeps_its_best_result_and_resumes():
    job = ["run", config(CUBE), "--accuracy", "3e-4"]
    whole = report(*job, "-o", "whole.h5")
    process = start(*job)
    while b"all figures are within" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert b"--resume problem.checkpoint.h5" in process.communicate()[1]
    assert process.returncode == 130 and not Path("problem.h5").exists()
    kept = report("inspect", "problem.checkpoint.h5")
    assert kept["status"] == "interrupted" and not kept["accuracy"]["met"]
    assert_covers(kept, "conductors.cube.charge", CUBE_CHARGE)
    # Nor does a signal that comes while its last grid is solved again.
    slowly = sets("solver={method: cg, tolerance: 1e-15}", "output.checkpoint_seconds=1e-9")
    process = start(*job, *slowly, "--resume", "problem.checkpoint.h5")
    time.sleep(0.15)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert report("inspect", "problem.checkpoint.h5")["levels"][:3] == kept["levels"][:3]
    done = call(*job, "--resume", "problem.checkpoint.h5")
    resumed = report("inspect", "problem.h5")
    assert resumed["levels"] == whole["levels"]
    assert done.stderr.count(" nodes, ") <= len(whole["levels"]) - 2
    assert resumed["energy"] == pytest.approx(whole["energy"], rel=1e-6)
    assert not Path("problem.checkpoint.h5").exists()


def test_a_killed_search_leaves_a_checkpoint():
    job = ["run", config(CUBE), "--accuracy", "3e-4"]
    process = start(*job, *sets("output.checkpoint_seconds=1e-9"))
    wait_for("problem.checkpoint.h5")
    process.kill()
    process.communicate()
    done = call(*job[:2], "--resume", "problem.checkpoint.h5")
    assert "starts anew" in done.stderr and "0.01 is met" in done.stdout


def test_a_stored_search_still_opens_and_goes_on():
    fixtures = ROOT / "tests" / "fixtures" / "format_2"
    stored = report("inspect", fixtures / "search.h5")
    assert stored["status"] == "unresolved"
    assert_covers(stored, "conductors.ball.charge", 4 * math.pi)
    resumed = report("run", fixtures / "search.yaml", "--resume", fixtures / "search.h5")
    assert resumed["accuracy"]["met"] and grids_of(resumed)[:3] == grids_of(stored)[:3]
    assert_covers(resumed, "conductors.ball.charge", 4 * math.pi)


def test_each_warning_is_printed_once():
    more = sets("boundary=open", "grid={size: 5, origin: -2}", "solver.method=jacobi")
    printed = call("run", config(CUBE), *more).stderr
    warnings = [line for line in printed.splitlines() if line.startswith("warning")]
    assert len(set(warnings)) == len(warnings)
    assert "not in the uncertainties" in printed and "in place of jacobi" in printed


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("accuracy=0", "from 1e-10 to under 1"),
        ("accuracy=5", "such as 1e-3"),
        ("accuracy=null", "grid"),
        ("boundary.z_min=0", "where the wall z_min lies"),
        ("electrodes=[]", "no electrode, material or source"),
        ("sources=[{density: 1}]", "reaches as far as the grid does"),
        ("grid.origin=0", "no 'size'"),
        ("solver.max_seconds=-1", "max_seconds"),
    ],
)
def test_bad_input_is_named(setting, cause):
    assert cause in call("run", config(CUBE), *sets(setting), code=2).stderr
    assert os.listdir() == ["problem.yaml"]
