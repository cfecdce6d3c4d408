"""Walls with a given flux, and walls whose values are datasets."""

import math

import numpy as np
import pytest
from conftest import as_config, charge_on, grid, probed, refusal, report, solved
from test_surfaces import METHODS

PI = math.pi


def test_a_flux_wall_gives_the_flux_whatever_the_medium():
    walls = {"all": "insulating", "z_min": 0, "z_max": {"flux": 2e-9}}
    keys = {"units": "cm", "grid": grid(9), "boundary": walls}
    halves = [{"permittivity": 7, "box": {"min": -1, "max": [0.3, 1, 1]}}]
    assert charge_on(solved(**keys, materials=halves)) == pytest.approx(-2e-9 * 4e-4, rel=1e-6)
    for method in ["direct", *METHODS]:
        probe = probed(0.5, **keys, permittivity=4, solver={"method": method})
        assert probe["field"][2] == pytest.approx(-2e-9 / (4 * 8.8541878128e-12), rel=1e-6)
    halves[0]["permittivity"] = 0
    assert charge_on(solved(**keys, materials=halves)) == pytest.approx(-2e-9 * 1.4e-4, rel=1e-6)


@pytest.mark.parametrize("wall", ["flux", "normal_derivative"])
@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ({"box": {"min": [-0.5, -0.25, 1], "max": [0.5, 0.75, 1]}}, 1),
        ({"box": {"min": [-0.43, -0.2, 0.7], "max": [0.57, 0.3, 2]}}, 0.5),
        ({"sphere": {"center": [0.03, 0, 1], "radius": 0.5}}, PI / 4),
    ],
)
def test_a_wall_s_flux_enters_wherever_no_electrode_covers_it(wall, shape, area):
    keys = {"grid": grid(17), "boundary": {"all": "insulating", "z_max": {wall: 1}}}
    held = solved(**keys, electrodes=[{"name": "e", "potential": 0, **shape}])
    assert charge_on(held, "e") == pytest.approx(area - 4, rel=1e-4 if "sphere" in shape else 1e-7)
    assert held["charge_imbalance"] < 1e-6
    floating = solved(**keys, electrodes=[{"charge": charge_on(held, "e"), **shape}])
    assert floating["energy"] == pytest.approx(held["energy"], rel=1e-6)


@pytest.mark.parametrize("wall", ["x_min", "y_max", "z_max"])
@pytest.mark.parametrize("kind", ["potential", "flux"])
def test_a_wall_s_dataset_is_its_expression(wall, kind):
    nodes = {"x": 5, "y": 7, "z": 9}
    fast, slow = (axis for axis in "xyz" if axis != wall[0])
    first, second = np.meshgrid(*(np.linspace(0, 1, nodes[axis]) for axis in (fast, slow)))
    np.save("wall.npy", first + 3 * second * first)

    def energies(value):
        keys = {
            "grid": {"nodes": list(nodes.values()), "size": 1},
            "boundary": {wall: {kind: value}},
        }
        return report("converge", as_config(**keys), "--levels", 2)["quantities"]["energy"][
            "values"
        ]

    true = energies(f"{fast} + 3 * {slow} * {fast}")
    assert energies({"file": "wall.npy", "centering": "nodes"}) == pytest.approx(true, rel=1e-9)
    turned = {"nodes": [nodes["z"], nodes["x"], nodes["y"]]}
    assert "does not fit" in refusal(grid=turned, boundary={wall: {"file": "wall.npy"}})
    assert "one wall" in refusal(grid=turned, boundary={"all": {"file": "wall.npy"}})


@pytest.mark.parametrize("kind", ["potential", "flux"])
@pytest.mark.parametrize("centering", ["cells", "nodes"])
def test_a_wall_s_dataset_that_is_finer_than_the_grid_is_averaged(kind, centering):
    count = 40 if centering == "cells" else 41
    spike = np.zeros((count, count))
    spike[13, 26] = 1600
    np.save("wall.npy", spike)
    top = {kind: {"file": "wall.npy", "centering": centering}}
    result = solved(
        grid={"size": 1, "spacing": 0.1, "refine": [{"spacing": 0.05, "around": "z_max"}]},
        boundary={"all": "insulating", "z_min": 0, "z_max": top},
    )
    assert charge_on(result, "z_min") == pytest.approx(-1, rel=1e-6)


def test_a_wall_s_cells_wrap_on_a_periodic_axis():
    np.save("wall.npy", np.sin(2 * PI * (np.arange(20) + 0.5) / 20))
    walls = {"x": "periodic", "z_min": {"file": "wall.npy"}}
    found = probed([0, 0, 0.1], grid={"nodes": [21, 1, 21], "size": 1}, boundary=walls)
    assert found["potential"] == pytest.approx(0, abs=1e-8)
