"""Charged surfaces, flux walls, anisotropy, potentials that vary, and sheets with no gap."""

import math

import h5py
import numpy as np
import pytest
from conftest import as_config, charge_on, refusal, report, solved

PI = math.pi
CENTRE = np.random.default_rng(1).uniform(-0.05, 0.05, 3).tolist()
BALL = {"sphere": {"center": CENTRE, "radius": 0.6}}
SLAB = {"box": {"min": -1, "max": [1, 1, 0.137]}}
METHODS = ["jacobi", "cg", "multigrid"]


def grid(nodes):
    return {"nodes": nodes, "size": 2, "origin": -1}


def probed(point, **keys):
    return solved(**keys, output={"probes": {"p": point}})["probes"]["p"]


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


@pytest.mark.parametrize("half_height", [0.8660254, 0.866025, 0.866026, 0.86603])
def test_a_seam_may_be_off_by_the_rounding_of_its_corners(half_height):
    def figures(height):
        corners = [[1, 0], [0.5, height], [-0.5, height]]
        hexagon = {"prism": {"points": corners + [[-x, -y] for x, y in corners], "z": [0, 0]}}
        centres = [[0, 0, 0], [0, 3**0.5, 0], [1.5, 3**0.5 / 2, 0]]
        pixels = [{"potential": v, **hexagon, "translate": c} for v, c in enumerate(centres)]
        box = {"nodes": 21, "size": 6, "origin": -3}
        result = solved(grid=box, electrodes=pixels, output={"probes": {"p": [0, 0, 0.6]}})
        return [result["probes"]["p"]["potential"], result["energy"]]

    (potential, energy), exact = figures(half_height), figures(3**0.5 / 2)
    assert potential == pytest.approx(exact[0], rel=1e-3)
    assert energy < 2 * exact[1]  # It has no limit, but the crack is no capacitor.


ABOVE = [0.4375, 0.5625, 0.25]


def pixel_series(low, high):
    """The weighting potential of a rectangle in the floor of a grounded unit cube."""
    m = PI * np.arange(1, 80)
    x, y = ((np.cos(m * low[a]) - np.cos(m * high[a])) / m * np.sin(m * ABOVE[a]) for a in (0, 1))
    k = np.hypot.outer(m, m)
    return (
        4 * x @ (np.exp(-k * ABOVE[2]) * np.expm1(-2 * k * (1 - ABOVE[2])) / np.expm1(-2 * k)) @ y
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_pixel_with_no_gap_has_the_weighting_potential_of_its_series(seed):
    rng = np.random.default_rng(seed)
    low, high = [*rng.uniform(0.2, 0.35, 2), 0], [*rng.uniform(0.6, 0.8, 2), 0]
    true, shape = pixel_series(low, high), {"box": {"min": low, "max": high}}
    pixel = {"name": "pixel", "potential": 1, **shape}
    rest = {"potential": 0, "difference": [{"box": {"min": 0, "max": [1, 1, 0]}}, shape]}
    errors = []
    for nodes in (17, 33):
        cube = {"nodes": nodes, "size": 1}
        in_wall = probed(ABOVE, grid=cube, electrodes=[pixel])["potential"]
        errors.append(in_wall / true - 1)
        walls = {"z_min": "insulating"}
        in_sheet = probed(ABOVE, grid=cube, boundary=walls, electrodes=[pixel, rest])["potential"]
        assert in_sheet == pytest.approx(in_wall, rel=1e-6)
    assert errors[1] == pytest.approx(errors[0] / 4, abs=2e-4)  # Second order.
    # Green's reciprocity.
    keys = {"grid": cube, "electrodes": [{**pixel, "potential": 0}]}
    induced = solved(**keys, sources=[{"charge": 1, "at": ABOVE}])
    assert -charge_on(induced, "pixel") == pytest.approx(in_wall, rel=1e-6)
    assert induced["warnings"] == [] and charge_on(induced) == pytest.approx(-1)


def test_the_capacitance_across_a_seam_has_no_limit():
    pixels = {
        "name": "p",
        "potential": 0,
        "box": {"min": [0, 0, 0.5], "max": [1 / 3, 1 / 3, 0.5]},
        "repeat": {"count": [3, 3, 1], "step": 1 / 3, "separate": True},
    }
    keys = {"grid": {"nodes": 7, "size": 1}, "boundary": {"x": "periodic", "y": "insulating"}}
    assert solved(**keys, electrodes=[pixels])["warnings"] == []
    study = report("converge", as_config(**keys, electrodes=[pixels], output={"capacitance": True}))
    has_limit = {
        other: study["quantities"][f"capacitance.p_0_0_0.p_{other}_0"]["has_limit"]
        for other in ("0_0", "1_0", "2_0", "0_1", "1_1", "0_2")
    }
    assert [other for other, has in has_limit.items() if has] == ["1_1", "0_2"]
    result = solved(**keys, electrodes=[pixels], output={"capacitance": True})
    assert "share an edge" in result["warnings"][0]
    matrix = np.array(result["capacitance"]["matrix"])
    assert matrix == pytest.approx(matrix.T, abs=1e-7) and matrix.sum() == pytest.approx(4)


@pytest.mark.parametrize(
    ("other", "drive"),
    [
        ({"min": [0.43, 0.2, 0.5], "max": [0.8, 0.8, 0.5]}, "potential"),
        ({"min": [0.5, 0.2, 0.5], "max": [0.8, 0.8, 0.6]}, "potential"),
        ({"min": [0.5, 0.2, 0.5], "max": [0.8, 0.8, 0.5]}, "charge"),
    ],
    ids=["overlapping", "solid", "floating"],
)
def test_only_driven_sheets_may_touch(other, drive):
    sheet = {"potential": 1, "box": {"min": [0.2, 0.2, 0.5], "max": [0.5, 0.8, 0.5]}}
    electrodes = [sheet, {drive: 0, "box": other}]
    assert "overlap or touch" in refusal(grid={"nodes": 11, "size": 1}, electrodes=electrodes)
