"""`effective`, against closed forms and plain solves."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from conftest import call, report
from voxels import on_cells, on_nodes, pores


def effective(image, *words, **options):
    np.save("image.npy", image)
    return report("effective", "image.npy", *words, **options)


def bounds(found, axis="z"):
    return [found["axes"][axis]["lower"], found["axes"][axis]["upper"]]


@pytest.mark.parametrize(
    "more", [[], ["--periodic"], ["--subdivide", 2, "--voxel-size", "1,3,0.5"]]
)
def test_a_laminate_is_exact(more):
    layers = np.array([0, 1, 1, 2, 0, 2, 2])
    values = np.array([0.1, 7, 3000])[layers]
    image = np.broadcast_to(layers[:, None, None], (7, 2, 4))
    found = effective(image, "--values", "0:0.1,1:7,2:3e3", *more)
    assert bounds(found) == pytest.approx([1 / np.mean(1 / values)] * 2, rel=1e-11)
    assert bounds(found, "x") + bounds(found, "y") == pytest.approx([values.mean()] * 4, rel=1e-11)
    assert found["fractions"] == pytest.approx({"0": 2 / 7, "1": 2 / 7, "2": 3 / 7})
    assert found["voxels"] == [4, 2, 7] and found["porosity"] == 1


@pytest.mark.parametrize("more", [[], ["--periodic"], ["--subdivide", 5]])
def test_the_checkerboards_bounds_multiply_to_its_square(more):
    squares = np.kron([[0, 1], [1, 0]], np.ones((3, 3), int))
    found = effective(squares, "--values", "0:1,1:9", *more)
    assert list(found["axes"]) == ["x", "y"]
    for along in found["axes"].values():
        assert along["lower"] < 3 < along["upper"]
        assert along["conductivity"] == pytest.approx(3, rel=1e-10)
    if found["tensor"]:
        np.testing.assert_allclose(found["tensor"], np.diag([3, 3, 5]), atol=1e-9)


def test_a_straight_pore_has_a_tortuosity_of_one():
    image = np.zeros((8, 5, 4), np.uint8)
    image[:, 1:3, 2] = 255
    found = effective(image)
    assert found["values"] == {"0": 0, "255": 1} and found["tensor"] is None
    assert found["axes"]["z"] == pytest.approx(
        {"percolates": True, "connected_porosity": 0.1, "formation_factor": 10}
        | dict.fromkeys(["conductivity", "lower", "upper"], 0.1)
        | dict.fromkeys(["tortuosity", "tortuosity_cells"], 1)
    )
    said = call("effective", "image.npy")
    assert "--values 0:0,255:1" in said.stderr and "no path along x" in said.stdout


@pytest.mark.parametrize("periodic", [[], ["--periodic"]])
@pytest.mark.parametrize("second", [None, (2, 1), (2, 2)])
def test_a_dead_end_or_a_shared_edge_or_corner_is_no_path(second, periodic):
    image = np.zeros((8, 4, 4), bool)
    image[:4, 1, 1] = True
    if second:
        image[(slice(4, 8), *second)] = True
    assert effective(image, "--axis", "z", *periodic)["axes"]["z"] == (
        {"percolates": False}
        | dict.fromkeys(["connected_porosity", "conductivity", "lower", "upper"], 0)
        | dict.fromkeys(["tortuosity", "tortuosity_cells", "formation_factor"])
    )


@pytest.mark.parametrize("seed", range(4))
def test_both_schemes_are_those_of_a_plain_solve(seed):
    random = np.random.default_rng(seed)
    labels = random.choice(3, (7, 8, 9), p=[0.5, 0.3, 0.2])
    values, size = np.array([0, 1, 10.0 ** random.uniform(-4, 4)]), random.uniform(0.5, 2, 3)
    options = ["--values", f"0:0,1:1,2:{values[2]}", "--voxel-size", ",".join(map(str, size[::-1]))]
    found = effective(labels, *options)
    for index, axis in enumerate("zyx"):
        k, sides = np.swapaxes(values[labels], 0, index), size.copy()
        sides[[0, index]] = sides[[index, 0]]
        assert bounds(found, axis) == pytest.approx(
            [on_cells(k, sides), on_nodes(k, sides)[0]], 1e-9
        )


@pytest.mark.parametrize("periodic", [[], ["--periodic"]])
@pytest.mark.parametrize("seed", range(3))
def test_the_bounds_close_in_under_subdivision(seed, periodic):
    image = pores((12, 11, 10), 0.45, seed, 0.8)
    found = [
        bounds(effective(image, "--axis", "z", "--subdivide", n, *periodic)) for n in (1, 2, 4)
    ]
    lower, upper = np.transpose(found)
    assert 0 < lower[0] < lower[1] < lower[2] < upper[2] < upper[1] < upper[0]
    assert upper[2] - lower[2] < 0.3 * (upper[0] - lower[0])


@pytest.mark.parametrize(
    ("values", "porosity", "width"),
    [("0:0,1:1", 0.3, 2), ("0:0,1:1", 0.33, 0), ("0:1e-6,1:1", 0.25, 0), ("0:1e-9,1:1", 0.08, 1)],
)
@pytest.mark.parametrize("saves_memory", [False, True])
def test_the_default_stop_is_good_to_1e_4(values, porosity, width, saves_memory, monkeypatch):
    image = pores((48, 48, 48), porosity, 1, width)
    words = ["--values", values, "--axis", "z"]
    exact = bounds(effective(image, *words, "--tolerance", 1e-11))
    if saves_memory:
        monkeypatch.setenv("POISSON3D_SAVE_MEMORY", "1")
    lower, upper = bounds(effective(image, *words))
    assert exact[0] > 0 and [lower, upper] == pytest.approx(exact, rel=1e-4)
    assert lower <= exact[0] and upper >= exact[1]


@pytest.mark.parametrize(("value", "limit"), [(0, 0.605661), (10, 1.887740)])
def test_an_array_of_spheres_approaches_its_limit(value, limit):
    errors = []
    for count in (16, 64):
        squares = ((np.arange(count) + 0.5) / count - 0.5) ** 2
        radii = squares + squares[:, None] + squares[:, None, None]
        image = radii < (0.3 * 3 / (4 * np.pi)) ** (2 / 3)
        along = effective(image, "--values", f"0:1,1:{value}", "--axis", "x")["axes"]["x"]
        errors.append(abs(along["conductivity"] / limit - 1))
    assert errors[1] < min(errors[0] / 2, 0.015)


def test_the_tensor_of_a_tilted_channel():
    rows, columns = np.indices((24, 24))
    stairs = np.repeat([(columns - rows) % 24 < 8], 3, axis=0)
    found = effective(stairs, "--periodic")
    tensor = np.array(found["tensor"])
    assert tensor[0, 1] == tensor[1, 0] == pytest.approx(np.mean(bounds(found, "x")))
    assert tensor[0, 0] == pytest.approx(tensor[1, 1]) == found["axes"]["x"]["conductivity"]
    np.testing.assert_allclose(tensor[2], [0, 0, 1 / 3], atol=1e-12)
    moved = effective(np.roll(stairs, (5, 9), (1, 2)), "--periodic")
    np.testing.assert_allclose(moved["tensor"], tensor, atol=1e-10)


def test_a_pore_that_touches_both_seams_need_not_go_on():
    image = np.zeros((6, 6), bool)
    image[1, :4] = image[1:4, 3] = image[3, 3:] = image[3, 0] = True
    assert effective(image, "--axis", "x")["axes"]["x"]["percolates"]
    assert not effective(image, "--axis", "x", "--periodic")["axes"]["x"]["percolates"]


def test_ranges_and_a_crop():
    grey = np.random.default_rng(1).integers(0, 256, (9, 10, 11), np.uint8)
    found = effective(grey, "--values", "0..99: 0, 100..255: 2", "--crop", "1:9,:7,2:")
    expected = effective(grey[2:, :7, 1:9] >= 100, "--values", "{0: 0, 1: 2}")
    assert found["axes"] == expected["axes"] and list(found["fractions"]) == ["0..99", "100..255"]


def test_a_flat_image_conducts_side_by_side():
    found = effective(np.eye(4), "--values", "0:0,1:3", "--axis", "z", "-o", "flat.h5")
    assert bounds(found) == [0.75, 0.75] and found["axes"]["z"]["tortuosity"] == 1
    call("plot", "flat.h5", "-o", "flat.svg")


def test_the_file_holds_the_potential_and_a_flux_that_is_conserved():
    image = pores((14, 12, 10), 0.5, 1)
    found = effective(image, "--values", "0:0,1:5", "--voxel-size", "2,3,4", "-o", "fields.h5")
    assert report("inspect", "fields.h5") == found
    with xarray.open_dataset("fields.h5", engine="h5netcdf", group="along_z") as fields:
        np.testing.assert_array_equal(np.isnan(fields.potential), image == 0)
        flows = fields.flux.sel(component="z").mean(["x", "y"]) * 14 * 4
        np.testing.assert_allclose(flows, found["axes"]["z"]["lower"], rtol=1e-4)
        assert list(fields.y[:2]) == [1.5, 4.5]
    k, j, i = np.argwhere(image)[50]
    point = f"{2 * i + 1},{3 * j + 1.5},{4 * k + 2}"
    with h5py.File("fields.h5") as file:
        shown = report("inspect", "fields.h5", "--axis", "y", "--at", point)
        assert shown["flux"] == list(file["along_y/flux"][k, j, i])
    for words in [[], ["--axis", "z", "--quantity", "flux"], ["--from", "1,2,2", "--to", "9,9,9"]]:
        call("plot", "fields.h5", "-o", "picture.svg", *words)
        assert "nan" not in Path("picture.svg").read_text().split("base64")[0]
    assert "no tables" in call("inspect", "fields.h5", "--table", "probes", code=2).stderr


def test_an_unconverged_bound_says_so():
    words = ["--set", "solver.max_iterations=1", "--axis", "x"]
    found = effective(pores((20, 20, 20), 0.5, 1), *words, code=3)
    assert found["status"] == "max_iterations" and "not converged" in found["warnings"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "more than two labels"),
        (["--values", "0:0,1:1"], "holds the label 2 at index (0, 0, 2)"),
        (["--values", "0..1:0,1..2:1"], "overlaps"),
        (["--values", "0..2:-1"], "0 or above"),
        (["--values", "0:1e-20,1..2:1"], "contrast"),
        (["--values", "0..2:1", "--crop", "0:4,0:3,0:3"], "the whole is 0:3,0:3,0:3"),
        (["--values", "0..2:1", "--subdivide", "0"], "--subdivide: error"),
        (["--values", "0..2:1", "--voxel-size", "1,1"], "three numbers"),
        (["--values", "0..2:1", "--axis", "w"], "--axis: error"),
        (["--values", "0..2:1", "-o", "image.npy"], "would replace the input"),
    ],
)
def test_bad_options_are_named(words, cause):
    np.save("image.npy", np.arange(27).reshape(3, 3, 3) % 3)
    assert cause in call("effective", "image.npy", *words, code=2).stderr


@pytest.mark.parametrize("shape", [(21, 18, 23), (30, 31)])
@pytest.mark.parametrize(
    ("values", "width", "size"),
    [("0:0,1:1", 1.5, "1"), ("0:0,1:1", 0, "1"), ("0:1e-5,1:1", 0.7, "1"), ("0:0,1:1", 1, "1,9,3")],
)
def test_links_that_are_not_stored_give_the_same_bounds(shape, values, width, size, monkeypatch):
    image = pores(shape, 0.4 if len(shape) == 3 else 0.75, 2, width)
    words = ["--values", values, "--voxel-size", size]
    stored = effective(image, *words)["axes"]
    monkeypatch.setenv("POISSON3D_SAVE_MEMORY", "1")
    for axis, along in effective(image, *words)["axes"].items():
        assert along["percolates"] and along == pytest.approx(stored[axis], rel=1e-9)
