"""A permittivity of 0 in `run`, for images and for shapes."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import call, charge_on, config, refusal, report, sets, solved
from voxels import on_nodes, pores

PLATES = "boundary: {all: insulating, z_min: 1, z_max: 0}\n"
IMAGE = PLATES + "permittivity: {file: image.npy, values: {0: 0, 1: 1, 2: 30}}\n"
EMPTY = PLATES + "grid: {cells: 8, size: 1}\npermittivity: 0\n"
EXACTLY = sets("solver.tolerance=1e-12")


def stored(name="potential"):
    with h5py.File("problem.h5") as file:
        return file[name][...]


def current(found):
    return found["conductors"]["z_min"]["charge"]


def box(low, high, permittivity=1):
    return f"{{permittivity: {permittivity}, box: {{min: {low}, max: {high}}}}}"


def with_materials(*materials, start=EMPTY):
    return config(start + f"materials: [{', '.join(materials)}]\n")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.5, 2, 1.5)])
def test_an_image_gives_what_a_plain_solve_does(seed, spacing):
    image = pores((7, 6, 8), 0.45, seed, 0.5) * (1 + pores((7, 6, 8), 0.3, seed + 9))
    np.save("image.npy", image)
    found = report("run", config(IMAGE + f"grid: {{spacing: {list(spacing)}}}"), *EXACTLY)
    conductivity, means = on_nodes(np.array([0, 1, 30.0])[image], spacing[::-1])
    size = np.multiply(image.shape, spacing[::-1])
    expected = conductivity * size[1] * size[2] / size[0]
    assert expected > 0 and current(found) == pytest.approx(expected, rel=1e-9)
    assert found["conductors"]["z_max"]["charge"] == pytest.approx(-expected, rel=1e-9)
    assert found["energy"] == pytest.approx(expected / 2, rel=1e-9)
    np.testing.assert_allclose(stored()[1:-1], means[1:-1], atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_boxes_give_what_their_image_does(seed):
    image = pores((4, 4, 4), 0.55, seed, 0.3)
    boxes = [box(at.tolist(), (at + 1).tolist()) for at in np.argwhere(image)[:, ::-1]]
    start = PLATES + "grid: {cells: 4}\npermittivity: 0\n"
    found = report("run", with_materials(*boxes, start=start), *EXACTLY)
    conductivity, means = on_nodes(image.astype(float))
    assert current(found) == pytest.approx(4 * conductivity, rel=1e-9, abs=1e-11)
    np.testing.assert_allclose(stored()[1:-1], means[1:-1], atol=1e-9)


@pytest.mark.parametrize("middle", [0.5, 0.53])
@pytest.mark.parametrize("y", [(0, 1, 0, 1), (0, 0.5, 0.5, 1)], ids=["edge", "corner"])
def test_media_that_share_no_face_do_not_conduct(middle, y):
    lower = box([0, y[0], 0], [middle, y[1], middle])
    upper = box([middle, y[2], middle], [1, y[3], 1])
    found = report("run", with_materials(lower, upper), *EXACTLY)
    assert current(found) == pytest.approx(0, abs=1e-10)
    assert found["energy"] == pytest.approx(0, abs=1e-10)
    assert stored()[4, 4, 4] == pytest.approx(0.5) and np.isnan(stored()[2, 2, 7])


@pytest.mark.parametrize("low, high", [(0.5, 0.625), (0.52, 0.53), (0.49, 0.51), (0.56, 0.57)])
def test_a_barrier_stops_the_current_however_thin(low, high):
    start = PLATES + "grid: {cells: 8, size: 1}\n"
    probes = f"output.probes={{below: [0.3, 0.3, {low - 1e-3}], above: [0.3, 0.3, {high + 1e-3}]}}"
    found = report(
        "run",
        with_materials(box([0, 0, low], [1, 1, high], 0), start=start),
        *EXACTLY,
        *sets(probes),
    )
    assert current(found) == pytest.approx(0, abs=1e-10)
    assert found["probes"]["below"]["potential"] == pytest.approx(1)
    assert found["probes"]["above"]["potential"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("precision", ["float64", "float32"])
@pytest.mark.parametrize(
    "conductors",
    [
        [],
        ["boundary.z_max=-3.3"],
        ["electrodes=[{charge: 0, sphere: {center: [0.5, 0.5, 0.2], radius: 0.1}}]"],
        [
            "boundary=insulating",
            "electrodes=[{potential: 0.7, sphere: {center: [0.5, 0.5, 0.2], radius: 0.1}},"
            " {potential: 5, sphere: {center: [0.5, 0.4, 0.8], radius: 0.1}}]",
        ],
    ],
    ids=["walls", "two voltages", "floating", "electrodes"],
)
def test_no_current_is_no_imbalance(conductors, precision):
    start = PLATES + "grid: {cells: 24, size: 1}\n"
    blocked = with_materials(box([0, 0, 0.52], [1, 1, 0.53], 0), start=start)
    found = report("run", blocked, *sets(*conductors, f"solver.precision={precision}"))
    assert found["charge_imbalance"] == 0 and found["warnings"] == []


def test_a_leak_that_is_lost_in_the_solvers_error_is_an_imbalance():
    start = PLATES + "grid: {cells: 24, size: 1}\n"
    barrier, leak = box([0, 0, 0.5], [1, 1, 0.625], 0), box(0.5, 0.625, 1e-9)
    roughly = sets("solver.stop=residual", "solver.tolerance=1e-4")
    found = report("run", with_materials(barrier, leak, start=start), *roughly)
    assert found["charge_imbalance"] > 1e-3 and "imbalance" in found["warnings"][-1]


@pytest.mark.parametrize("scale", [1, 1e-15, 6e7])
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_a_bar_between_nodes_has_its_exact_resistance(scale, precision):
    probes = "output.probes={in: [0.3, 0.3, 0.4], edge: [0.22, 0.69, 0.4], out: [0.2, 0.3, 0.4]}"
    found = report(
        "run",
        with_materials(box([0.21, 0.13, 0], [0.58, 0.7, 1], scale)),
        *sets(probes, f"solver.precision={precision}", "output.volume=[potential, field]"),
    )
    error = 1e-7 if precision == "float64" else 1e-3
    assert current(found) == pytest.approx(scale * 0.37 * 0.57, rel=error)
    for name in ("in", "edge"):
        assert found["probes"][name]["potential"] == pytest.approx(0.6, abs=error)
        assert found["probes"][name]["field"] == pytest.approx([0, 0, 1], abs=10 * error)
    assert found["probes"]["out"]["potential"] is None
    assert (found["potential"]["min"], found["potential"]["max"]) == (0, 1)
    field = stored("field")[1:-1]
    assert np.isnan(field[:, :, 7]).all()
    np.testing.assert_allclose(field[:, 2:6, 2:5].reshape(-1, 3) - [0, 0, 1], 0, atol=10 * error)


def test_insulating_spheres_approach_their_known_conductivity():
    text = PLATES + (
        "grid: {cells: 8, size: 0.5}\n"
        "materials: [{permittivity: 0, sphere: {center: 0, radius: (0.9/(4*pi))^(1/3)}}]"
    )
    found = report("converge", config(text))["quantities"]
    charge = found["conductors.z_min.charge"]
    errors = np.abs(2 * np.array(charge["values"]) - 0.605661)
    assert errors.max() < 5e-4
    assert abs(2 * charge["extrapolated"] - 0.605661) <= 2 * charge["uncertainty"]
    found = report("run", config(text), "--accuracy", 1e-2, *sets("grid.cells=null"))
    charge = found["quantities"]["conductors.z_min.charge"]
    assert abs(2 * charge["extrapolated"] - 0.605661) <= 2 * charge["uncertainty"]


@pytest.mark.parametrize("words", [["converge"], ["run", "--accuracy", 1e-3]])
def test_walls_that_meet_in_a_zero_have_finite_charges(words):
    discs = "[{sphere: {center: 0, radius: 0.83}}, {sphere: {center: 0, radius: 0.41}}]"
    text = (
        "grid: {nodes: [13, 13, 1], size: 1}\nboundary: {all: insulating, x_min: 1, y_min: 0}\n"
        f"permittivity: 0\nmaterials: [{{permittivity: 1, difference: {discs}}}]"
    )
    charge = report(words[0], config(text), *words[1:])["quantities"]["conductors.x_min.charge"]
    error = charge["extrapolated"] - 2 / np.pi * np.log(0.83 / 0.41)
    assert abs(error) <= charge["uncertainty"] < 0.01


# Each is a problem with a box of the permittivity k, on node planes, which cuts nothing off.
LIKE_A_SMALL_VALUE = {
    "electrodes": "boundary: 0\nelectrodes:\n"
    "- {name: a, potential: 2, box: {min: [0.125, 0, 0.25], max: [0.25, 1, 0.5]}}\n"
    "- {name: b, charge: 0.3, box: {min: [0.75, -1, 0.25], max: [0.875, 2, 0.5]}}\n"
    "output: {capacitance: true, unit_potentials: [a]}",
    "robin": "boundary: {all: {robin: {a: 1, b: 2, value: 3}}, z_min: 0, y: insulating}",
    "flux": "boundary: {all: insulating, z_min: 0, z_max: {normal_derivative: 2}}",
    "screening": "boundary: {all: insulating, z_max: 1}\nscreening_length: 0.4",
    "periodic": "boundary: {all: periodic, z_min: 0, z_max: sin(2*pi*x)}",
    "charge": "sources: [{charge: 1, at: [0.2, 0.4, 0.8]}]\nboundary: {all: 0, y: insulating}",
    "free space": "boundary: {all: free_space, z_min: 0, y: insulating}\n"
    "sources: [{charge: 1, at: [0.2, 0.4, 0.8]}]",
}


@pytest.mark.parametrize("grid", ["cells: 8", "nodes: [9, 1, 9]", "nodes: [9, 1, 9], axial: true"])
@pytest.mark.parametrize("name", LIKE_A_SMALL_VALUE)
def test_a_zero_is_the_limit_of_a_small_value(name, grid):
    text = LIKE_A_SMALL_VALUE[name]
    if name == "electrodes":
        text = text.replace("boundary: 0", "boundary: {all: 0, y: insulating}")
    if name == "periodic" and "axial" in grid:
        text = text.replace("all: periodic", "all: insulating")
    if "nodes" in grid:
        text = text.replace(", y: insulating", "")
    image = np.ones((8, 8 if "cells" in grid else 1, 8), np.uint8)
    image[3:5, :, 3:5] = 0
    np.save("image.npy", image)
    config(
        f"{text}\nparameters: {{k: 0}}\ngrid: {{{grid}, size: 1}}\n"
        "permittivity: {file: image.npy, values: {0: k, 1: 1}}"
    )
    small = report("run", "problem.yaml", *EXACTLY, *sets("parameters.k=1e-9"))
    nearly = stored()
    found = report("run", "problem.yaml", *EXACTLY)
    left_out = np.isnan(stored())
    assert left_out[4, :, 4].all() and left_out.sum() == left_out.shape[1]
    np.testing.assert_allclose(stored()[~left_out], nearly[~left_out], atol=1e-6)
    assert found["energy"] == pytest.approx(small["energy"], rel=1e-6)
    for conductor, figures in small["conductors"].items():
        assert found["conductors"][conductor] == pytest.approx(figures, abs=1e-6)
    if small["capacitance"]:
        matrices = found["capacitance"]["matrix"], small["capacitance"]["matrix"]
        np.testing.assert_allclose(*matrices, atol=1e-6)


ISLAND = box(0.25, 0.5), box([0.75, 0, 0], 1)


def test_a_piece_that_is_cut_off_has_zero_mean():
    dipole = (
        "sources=[{charge: 1, at: [0.25, 0.375, 0.375]}, {charge: -1, at: [0.5, 0.375, 0.375]}]"
    )
    found = report("run", with_materials(*ISLAND), *EXACTLY, *sets(dipole))
    island = stored()[2:5, 2:5, 2:5]
    np.testing.assert_allclose(island, -island[:, :, ::-1], atol=1e-9)
    assert island[1, 1, 0] > 1 and current(found) == pytest.approx(0.25)


def test_a_piece_that_is_cut_off_must_be_neutral():
    charge = sets("sources=[{charge: 2, at: 0.375}]")
    said = call("run", with_materials(*ISLAND), *charge, code=2).stderr
    assert "the piece at" in said and "neutralize" in said
    found = report("run", "problem.yaml", *charge, *sets("neutralize=true"))
    assert found["background_density"] == pytest.approx(-2 / 0.25**3)
    assert current(found) == pytest.approx(0.25)


@pytest.mark.parametrize(
    "source",
    [
        "{charge: 1, at: [0.1, 0.8, 0.5]}",
        "{charge: 1, at: [0.74, 0.5, 0.5]}",
        "{density: 1}",
        "{density: 1, box: {min: [0, 0.75, 0.25], max: [0.25, 1, 0.5]}}",
    ],
)
def test_a_source_in_a_zero_is_refused(source):
    said = call("run", with_materials(*ISLAND), *sets(f"sources=[{source}]"), code=2).stderr
    assert "a permittivity of 0" in said and not Path("problem.h5").exists()


def test_a_source_that_fills_its_medium_keeps_its_charge():
    shape = "sphere: {center: 0.5, radius: 0.7}"
    text = EMPTY + f"materials: [{{permittivity: 2, {shape}}}]\nsources: [{{density: 3, {shape}}}]"
    found = report("run", config(text))["conductors"]
    volume = 4 / 3 * np.pi * 0.7**3 - 6 * np.pi * 0.2**2 * (0.7 - 0.2 / 3)
    assert found["z_min"]["charge"] + found["z_max"]["charge"] == pytest.approx(-3 * volume, 3e-3)


def test_zeros_in_a_dataset_of_reals_are_found():
    image = pores((6, 6, 6), 0.6, 1, 0.5) * 2.5
    np.save("image.npy", image)
    found = report("run", config(PLATES + "permittivity: {file: image.npy}"))
    assert current(found) == pytest.approx(6 * on_nodes(image)[0], rel=1e-6)


@pytest.mark.parametrize(
    "setting, said",
    [
        ("solver.method=jacobi", "multigrid"),
        ("materials.0.permittivity=0", "0 everywhere"),
        ("materials.0.permittivity=max(z-0.5,0)", "above 0"),
    ],
)
def test_what_cannot_be_solved_is_refused(setting, said):
    assert said in call("run", with_materials(ISLAND[1]), *sets(setting), code=2).stderr


def test_a_result_with_zeros_is_resumed_and_shown():
    np.save("image.npy", pores((12, 12, 12), 0.5, 3))
    whole = report("run", config(IMAGE))
    assert report("check", "problem.yaml")["method"] == "multigrid"
    call("run", "problem.yaml", *sets("solver.max_iterations=2"), "-o", "early.h5", code=3)
    resumed = report("run", "problem.yaml", "--resume", "early.h5")
    assert current(resumed) == pytest.approx(current(whole), rel=1e-6)
    assert report("inspect", "problem.h5")["conductors"] == resumed["conductors"]
    call("plot", "problem.h5", "-o", "cut.svg")
    assert "nan" not in Path("cut.svg").read_text().lower().split("base64")[0]


def test_a_charged_sheet_within_a_thin_barrier_is_refused():
    def layer(low, high):
        return {"box": {"min": [0, 0, low], "max": [1, 1, high]}}

    keys = {
        "grid": {"nodes": [3, 3, 11], "size": 1},
        "boundary": {"all": "insulating", "z": 0},
        "materials": [{"permittivity": 0, **layer(0.4, 0.55)}],
    }
    inside = refusal(**keys, sources=[{"surface_density": 1, **layer(0.475, 0.475)}])
    assert "lies in a permittivity of 0" in inside
    for height, wall in ((0.4, "z_min"), (0.55, "z_max")):
        on_its_face = solved(**keys, sources=[{"surface_density": 1, **layer(height, height)}])
        assert charge_on(on_its_face, wall) == pytest.approx(-1, rel=1e-6)
