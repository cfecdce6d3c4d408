"""Shapes, surfaces and media in one device, with each of the program's other features."""

import h5py
import numpy as np
import pytest
from conftest import as_config, charge_on, config, report, sets, solved

TURN = {"rotate": {"axis": [1, 2, 3], "degrees": 40}}
RING = {"torus": {"center": [0.1, 0, 0], "radius": 0.4, "tube": 0.15}, **TURN}
DEVICE = {
    "grid": {"nodes": 21, "size": 2, "origin": -1},
    "boundary": {"x_max": {"flux": "y"}},
    "materials": [{"permittivity": [2, 3, 5], **RING}],
    "sources": [{"surface_density": "1 + x", **RING}],
    "electrodes": [
        {
            "name": "tip",
            "potential": "z",
            "cone": {"from": [0, 0, 0.4], "to": [0, 0, 1], "radius": [0, 0.3]},
        },
        {
            "name": "pad",
            "potential": 0,
            "box": {"min": [-0.73, -0.5, -1], "max": [-0.27, 0.5, -1]},
            "repeat": {"count": [3, 1, 1], "step": [0.46, 0, 0], "separate": True},
            "each": {"1_0_0": {"potential": 2}},
        },
        {"name": "dot", "charge": 0.2, "ellipsoid": {"center": -0.6, "radii": [0.2, 0.25, 0.15]}},
    ],
    "output": {"volume": ["potential"], "probes": {"p": [0.1, 0.1, -0.5]}},
}


def potential():
    with h5py.File("problem.h5") as file:
        return file["potential"][()]


@pytest.mark.parametrize(
    ("setting", "error"),
    [
        ("solver.method=jacobi", 1e-7),
        ("solver.method=cg", 1e-7),
        ("solver.precision=float32", 1e-3),
    ],
)
def test_each_solver_gives_the_same(setting, error):
    first, expected = solved(**DEVICE), potential()
    second = solved(*sets(setting), **DEVICE)
    assert potential() == pytest.approx(expected, abs=error)
    assert second["energy"] == pytest.approx(first["energy"], rel=10 * error)
    assert first["charge_imbalance"] < 1e-6 and first["conductors"]["tip"]["potential"] is None


def test_the_stored_config_repeats_the_run():
    first = solved(**DEVICE)
    with h5py.File("problem.h5") as file:
        again = config(file["input/config"].asstr()[()], "again.yaml")
    assert report("run", again)["conductors"] == first["conductors"]


def test_the_capacitance_matrix_is_symmetric_and_gives_the_changes():
    first = report("run", as_config(**DEVICE), *sets("output.capacitance=true"))
    names, matrix = first["capacitance"]["names"], np.array(first["capacitance"]["matrix"])
    assert matrix == pytest.approx(matrix.T, abs=1e-6)
    held = [*sets("electrodes.dot.charge=null", "electrodes.dot.potential=0")]
    low = solved(*held, **DEVICE)
    high = solved(*held, *sets("electrodes.pad.each.1_0_0.potential=3"), **DEVICE)
    change = [charge_on(high, name) - charge_on(low, name) for name in names]
    assert change == pytest.approx(matrix[:, names.index("pad_1_0_0")], abs=1e-5)


def test_a_charge_on_a_ball_of_zero_flows_into_the_medium():
    ball = {"sphere": {"center": 0.01, "radius": 0.5}}
    found = []
    for nodes in (21, 41):
        result = solved(
            grid=DEVICE["grid"] | {"nodes": nodes},
            boundary={"all": "0.25 / sqrt((x - 0.01)^2 + (y - 0.01)^2 + (z - 0.01)^2)"},
            materials=[{"permittivity": 0, **ball}],
            sources=[{"surface_density": 1, **ball}],
            output={"probes": {"p": [0.41, 0.41, 0.41]}},
        )
        assert charge_on(result) == pytest.approx(-np.pi, rel=2e-3)
        found.append(result["probes"]["p"]["potential"])
    # A curved surface of a 0 is of first order.
    assert 2 * found[1] - found[0] == pytest.approx(0.25 / 0.48**0.5, rel=1e-2)


@pytest.mark.parametrize("top", [0.13, 0.2, 0.27])
@pytest.mark.parametrize(("kind", "power"), [("surface_density", 0), ("density", 1)])
def test_a_source_that_ends_on_a_flat_zero_is_exact(top, kind, power):
    slab = {"box": {"min": -1, "max": [1, 1, top]}}
    result = solved(
        grid=DEVICE["grid"],
        boundary={"all": "insulating", "z_min": 0},
        permittivity=0,
        materials=[{"permittivity": 1, **slab}],
        sources=[{kind: 1, **slab}],
        output={"probes": {"p": [0, 0, 0]}},
    )
    true = (1 + top) ** power - power / 2
    assert result["probes"]["p"]["potential"] == pytest.approx(true, rel=1e-6)


def test_sheets_and_varying_potentials_work_beside_a_zero():
    def probe(permittivity):
        block = {"permittivity": permittivity, "box": {"min": [0.3, 0.3, -0.7], "max": 0.7}}
        result = solved(**DEVICE | {"materials": [block], "sources": []})
        return [result["probes"]["p"]["potential"], charge_on(result, "tip")]

    assert probe(0) == pytest.approx(probe(1e-6), rel=0.02)
