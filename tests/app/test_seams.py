"""Sheets with no gap."""

import math

import numpy as np
import pytest
from conftest import as_config, charge_on, probed, refusal, report, solved

PI = math.pi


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


@pytest.mark.parametrize("wall", ["insulating", "periodic", 0])
@pytest.mark.parametrize("count", [1, 2])
def test_sheets_that_rounding_puts_just_outside_a_wall_lie_in_it(wall, count):
    def charge_at(height):
        pad = {"box": {"min": [0.2, 0.2, height], "max": [0.35, 0.5, height]}}
        pads = [{"potential": 1 + i, **pad, "translate": [0.15 * i, 0, 0]} for i in range(count)]
        result = solved(
            grid={"nodes": 11, "size": 0.7, "origin": [0, 0, 0.1]},
            boundary={"z": wall},
            electrodes=[{**entry, "wrap": wall == "periodic"} for entry in pads],
        )
        return charge_on(result, "electrode_0")

    top = 0.1 + 0.7
    for height in (0.8, top + 1e-8, top - 1e-15):
        assert charge_at(height) == pytest.approx(charge_at(top), rel=1e-5)
