"""Charged surfaces, anisotropy, and potentials that vary."""

import math

import h5py
import numpy as np
import pytest
from conftest import as_config, charge_on, grid, probed, report, solved

PI = math.pi
CENTRE = np.random.default_rng(1).uniform(-0.05, 0.05, 3).tolist()
BALL = {"sphere": {"center": CENTRE, "radius": 0.6}}
SLAB = {"box": {"min": -1, "max": [1, 1, 0.137]}}
METHODS = ["jacobi", "cg", "multigrid"]


@pytest.mark.parametrize(
    "sheet",
    [
        {"box": {"min": [-0.43, -0.37, 0], "max": [0.41, 0.52, 0]}},
        {"cylinder": {"from": 0, "to": 0, "radius": 0.5}},
        {"prism": {"points": [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5]], "z": [0, 0]}},
    ],
)
def test_a_charged_sheet_that_all_but_lies_on_a_node_plane_is_as_one_that_does(sheet):
    def figures(**placing):
        result = solved(grid=grid(17), sources=[{"surface_density": 1, **sheet, **placing}])
        return charge_on(result), result["energy"]

    on_the_plane = figures()
    for height in (-1e-16, -5e-8, 5e-8):
        assert figures(translate=[0, 0, height]) == pytest.approx(on_the_plane, rel=1e-5)
    tilted = figures(rotate={"axis": [1, 2, 0], "degrees": 0.01})
    assert tilted == pytest.approx(on_the_plane, rel=0.015)


def test_a_charged_sphere_has_the_potential_of_its_charge():
    keys = {"boundary": "free_space", "sources": [{"surface_density": 1e-6, **BALL}]}
    inside = probed([0.1, 0, 0.1], units="mm", grid=grid(33), **keys)
    assert inside["potential"] == pytest.approx(1e-6 * 0.6e-3 / 8.8541878128e-12, rel=1e-4)


@pytest.mark.parametrize("permittivity", [1, 5, 0.3])
def test_a_charge_on_a_round_interface_has_its_potential_and_its_energy(permittivity):
    result = solved(
        grid=grid(41),
        boundary="free_space",
        materials=[{"permittivity": permittivity, **BALL}],
        sources=[{"surface_density": 1, **BALL}],
        output={"probes": {"p": [0.1, 0, 0.1]}},
    )
    assert result["probes"]["p"]["potential"] == pytest.approx(0.6, rel=1e-3)
    assert result["energy"] == pytest.approx(2 * PI * 0.6**3, rel=2e-3)


def test_a_charged_sheet_between_nodes_has_its_energy():
    sheet = {"surface_density": 1e-6, "box": {"min": [-1, -1, 0.137], "max": [1, 1, 0.137]}}
    walls = {"all": "insulating", "z": 0}
    result = solved(units="mm", grid=grid(9), boundary=walls, permittivity=3, sources=[sheet])
    on_sheet = 1e-6 * 1.137 * 0.863 / 2 * 1e-3 / (3 * 8.8541878128e-12)
    assert result["energy"] == pytest.approx(4e-12 * on_sheet / 2, rel=1e-7)


@pytest.mark.parametrize("shape", [SLAB, {"box": {"min": [-1, -1, 0.137], "max": [1, 1, 0.137]}}])
@pytest.mark.parametrize("sides", ["insulating", "periodic"])
def test_a_charged_sheet_on_an_interface_is_exact(shape, sides):
    """The slab's other faces lie in walls, and have no charge."""
    on_sheet = 1 / (3 / 1.137 + 1 / 0.863)
    for z, slope, wall in ((0.13, on_sheet / 1.137, -1), (0.14, -on_sheet / 0.863, 1)):
        probe = probed(
            [0.1, 0, z],
            grid=grid(9),
            boundary={"all": sides, "z": 0},
            materials=[{"permittivity": 3, **SLAB}],
            sources=[{"surface_density": 1, **shape}],
        )
        assert [probe["potential"], -probe["field"][2]] == pytest.approx(
            [slope * (z - wall), slope], rel=1e-7
        )


def test_the_stored_density_holds_a_surface_s_charge():
    sources = [{"surface_density": "2 + z - " + str(CENTRE[2]), **BALL}]
    solved(grid=grid(17), sources=sources, output={"volume": ["density"]})
    with h5py.File("problem.h5") as file:
        assert file["density"][()].sum() / 8**3 == pytest.approx(8 * PI * 0.36, rel=1e-3)


@pytest.mark.parametrize("method", ["direct", *METHODS])
def test_every_method_solves_a_uniform_anisotropy(method):
    exact = "x^2 + y^2 - z^2 / 10"
    keys = {"permittivity": [1, 2, 30], "boundary": exact, "exact": exact}
    assert solved(grid=grid(9), **keys, solver={"method": method})["exact"]["linf"] < 1e-7


@pytest.mark.parametrize("axis", range(3))
def test_anisotropic_layers_are_exact(axis):
    name, each = "xyz"[axis], np.array([[2, 3, 5], [9, 4, 1.5]])
    top = [0.137 if a == axis else 1 for a in range(3)]
    flux = 1 / (1.137 / each[0, axis] + 0.863 / each[1, axis])
    result = solved(
        grid=grid(9),
        boundary={"all": "insulating", name + "_min": 0, name + "_max": 1},
        permittivity=each[1].tolist(),
        materials=[{"permittivity": each[0].tolist(), "box": {"min": -1, "max": top}}],
        output={"probes": {"p": 0.13}},
    )
    assert charge_on(result, name + "_max") == pytest.approx(4 * flux, rel=1e-7)
    assert result["probes"]["p"]["field"][axis] == pytest.approx(-flux / each[0, axis], rel=1e-6)


def test_an_expression_for_each_axis_is_of_second_order():
    exact = "log(2 + x) + 3 * y^2 - z^2"
    keys = {"permittivity": ["2 + x", 1, 3], "boundary": exact, "exact": exact}
    report("converge", as_config(grid=grid(5), **keys), "--expect-order", 2)


@pytest.mark.parametrize("wall", ["free_space", "open"])
def test_an_ellipsoid_in_an_anisotropic_space_is_a_ball_in_a_plain_one(wall):
    shape = {"ellipsoid": {"center": 0, "radii": [0.3, 0.3 * math.sqrt(2), 0.6]}}
    electrodes = [{"name": "e", "potential": 1, **shape}]
    result = solved(grid=grid(33), boundary=wall, permittivity=[1, 2, 4], electrodes=electrodes)
    assert charge_on(result, "e") == pytest.approx(4 * PI * 0.3 * math.sqrt(8), rel=3e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("turn", [0, 25])
def test_an_electrode_that_follows_a_uniform_field_leaves_it_alone(method, turn):
    exact = "x + 2 * y + 3 * z"
    shape = {"box": {"min": -0.43, "max": 0.37}, "rotate": {"axis": [1, 2, 3], "degrees": turn}}
    result = solved(
        grid=grid(21),
        boundary=exact,
        exact=exact,
        electrodes=[{"name": "e", "potential": exact, **shape}],
        solver={"method": method},
        output={
            "probes": {"inside": [0.1, 0, 0], "beside": [0.38, 0.2, 0.31]},
            "volume": ["field"],
        },
    )
    assert result["exact"]["linf"] < 1e-6 and result["conductors"]["e"]["potential"] is None
    assert result["energy"] == pytest.approx(7 * (8 - 0.512), rel=2e-3)
    for probe in result["probes"].values():
        assert probe["field"] == pytest.approx([-1, -2, -3], rel=1e-5)
    with h5py.File("problem.h5") as file:
        assert file["field"][10, 10, 10] == pytest.approx([-1, -2, -3])


def test_a_ball_whose_potential_varies_is_a_dipole():
    electrodes = [{"name": "e", "potential": f"z - {CENTRE[2]}", **BALL}]
    output = {"capacitance": True}
    result = solved(accuracy=1e-2, boundary="free_space", electrodes=electrodes, output=output)
    for name, true in (("energy", 4 * PI * 0.216 / 3), ("capacitance.e.e", 4 * PI * 0.6)):
        figure = result["quantities"][name]
        assert abs(figure["extrapolated"] - true) <= figure["uncertainty"] <= 1e-2 * true


def test_a_thin_wire_takes_only_the_values_on_itself():
    wire = {"cylinder": {"from": [0.03, 0.02, -1], "to": [0.03, 0.02, 1], "radius": 0.01}}
    first, second = (
        solved(grid=grid(17), boundary={"z": "periodic"}, electrodes=[{"potential": volts, **wire}])
        for volts in (1, "hypot(x - 0.03, y - 0.02) / 0.01")
    )
    assert first["energy"] == pytest.approx(second["energy"], rel=1e-6)
