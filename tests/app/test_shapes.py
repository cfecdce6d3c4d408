"""Shapes and the keys that place them, against closed forms at random offsets and turns."""

import math

import h5py
import numpy as np
import pytest
from closed_forms import torus_capacitance
from conftest import charge_on, grid, refusal, solved
from scipy import integrate

PI = math.pi
ELL = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0], [0, 0], [0, 0.5], [-0.5, 0.5]]
CUBE = {"box": {"min": -0.4, "max": 0.4}}
CONE = {"cone": {"from": [0, 0, -0.5], "to": [0, 0, 0.5], "radius": [0.5, 0.2]}}
SPHEROID = {"ellipsoid": {"center": 0, "radii": [0.3, 0.3, 0.7]}}
TORUS = {"torus": {"center": 0, "radius": 0.55, "tube": 0.25}}
ROD = {"cylinder": {"from": [0, 0, -0.4], "to": [0, 0, 0.4], "radius": 0.5}}
ECCENTRICITY = math.sqrt(1 - 9 / 49)
# Each with its volume and its area.
BODIES = {
    "box": (CUBE, 0.512, 3.84),
    "cone": (CONE, PI * 0.13, PI * (0.29 + 0.7 * math.hypot(1, 0.3))),
    "pointed cone": (
        {"cone": {"from": [0, 0.5, 0], "to": [0, -0.5, 0], "radius": [0, 0.5]}},
        PI / 12,
        PI * (0.25 + 0.5 * math.hypot(1, 0.5)),
    ),
    "spheroid": (
        SPHEROID,
        0.084 * PI,
        PI * (0.18 + 0.42 * math.asin(ECCENTRICITY) / ECCENTRICITY),
    ),
    "torus": (TORUS, 2 * PI**2 * 0.55 / 16, PI**2 * 0.55),
    "prism": ({"prism": {"points": ELL[::-1] + ELL[-1:], "z": [-0.3, 0.3]}}, 0.45, 3.9),
    "tube": (
        {"revolve": {"points": [[0.2, -0.4], [0.6, -0.4], [0.6, 0.4], [0.2, 0.4]]}},
        0.256 * PI,
        1.92 * PI,
    ),
    "flattened rod": ({**ROD, "scale": [-1, 0.5, 1]}, 0.1 * PI, PI / 4 + 0.8 * 2.422112),
    "drilled box": (
        {"difference": [CUBE, {**ROD, "scale": [0.4, 0.4, 2]}]},
        0.512 - 0.032 * PI,
        3.84 + 0.24 * PI,
    ),
}


def anywhere(seed):
    rng = np.random.default_rng(seed)
    turn = {"axis": rng.normal(size=3).tolist(), "degrees": rng.uniform(0, 360)}
    return {"rotate": turn, "translate": rng.uniform(-0.05, 0.05, 3).tolist()}


def capacitance(shape, **keys):
    electrodes = [{"name": "e", "potential": 1, **shape}]
    return charge_on(solved(boundary="free_space", electrodes=electrodes, **keys), "e")


@pytest.mark.parametrize("name", BODIES)
def test_each_shape_has_its_volume_and_its_area(name):
    shape, volume, area = BODIES[name]
    for placing in ({}, anywhere(len(name))):
        for kind, true in (("density", volume), ("surface_density", area)):
            result = solved(grid=grid(21), sources=[{kind: 1, **shape, **placing}])
            assert -charge_on(result) == pytest.approx(true, rel=2e-3)


@pytest.mark.parametrize(
    ("shape", "true"),
    [
        (SPHEROID, 4 * PI * 0.7 * ECCENTRICITY / math.atanh(ECCENTRICITY)),
        (TORUS, torus_capacitance(0.55, 0.25)),
        (CUBE, 4 * PI * 0.8 * 0.66067813),
    ],
    ids=["spheroid", "torus", "cube"],
)
def test_a_turned_body_has_its_capacitance(shape, true):
    turned = {**shape, **anywhere(1)}
    assert capacitance(turned, grid=grid(49)) == pytest.approx(true, rel=1.2e-3)
    electrodes = [{"name": "e", "potential": 1, **turned}]
    result = solved(accuracy=1e-2, boundary="free_space", electrodes=electrodes)
    bar = result["quantities"]["conductors.e.charge"]["uncertainty"]
    assert abs(charge_on(result, "e") - true) <= bar <= 1e-2 * true


SQUARE = [[-0.4, -0.4], [0.4, -0.4], [0.4, 0.4], [-0.4, 0.4]]
TWINS = {
    "cube": (CUBE, {"prism": {"points": SQUARE, "z": [-0.4, 0.4]}}),
    "plate": (
        {"box": {"min": [-0.4, -0.4, 0], "max": [0.4, 0.4, 0]}},
        {"prism": {"points": SQUARE, "z": [0, 0]}},
    ),
    "rod": (ROD, {"revolve": {"points": [[0, -0.4], [0.5, -0.4], [0.5, 0.4], [0, 0.4]]}}),
    "placed in order": (
        {"box": {"min": [-0.3, 0.1, -0.2], "max": [0.1, 0.3, 0.4]}},
        {
            "box": {"min": 0, "max": 0.2},
            "scale": [1, 2, 3],
            "rotate": {"axis": "z", "degrees": 90, "about": [0.1, 0, 0]},
            "translate": [0, 0.2, -0.2],
        },
    ),
    "copies": (
        {"union": [{"sphere": {"center": [x, 0, 0], "radius": 0.2}} for x in (-0.5, 0, 0.5)]},
        {
            "sphere": {"center": [-0.5, 0, 0], "radius": 0.2},
            "repeat": {"count": [3, 1, 1], "step": 0.5},
        },
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_two_ways_to_state_a_body_agree(name):
    for placing in ({}, anywhere(2)):
        first, second = (
            solved(grid=grid(21), electrodes=[{"potential": 1, "union": [shape], **placing}])
            for shape in TWINS[name]
        )
        assert first["energy"] == pytest.approx(second["energy"], rel=1e-7)


def test_a_cone_on_an_axial_grid_is_that_in_space():
    axial = {"nodes": [33, 1, 65], "size": [1, 1, 2], "origin": [0, 0, -1], "axial": True}
    in_space = capacitance({**CONE, **anywhere(3)}, grid=grid(49))
    assert capacitance(CONE, grid=axial) == pytest.approx(in_space, rel=1e-3)
    for kind, true in zip(("density", "surface_density"), BODIES["cone"][1:], strict=True):
        total = charge_on(solved(grid=axial, sources=[{kind: 1, **CONE}]))
        assert -total == pytest.approx(true, rel=1e-3)


def test_the_field_in_a_dielectric_ellipsoid_is_of_second_order():
    """The charge of a uniform polarisation, on its surface, makes a uniform field within it."""
    radii = np.array([0.35, 0.5, 0.7])
    shape = {"ellipsoid": {"center": 0, "radii": radii.tolist()}, "translate": [0.01, 0.02, 0.03]}
    factor = integrate.quad(
        lambda s: radii.prod() / 2 / ((s + 0.49) * np.sqrt((s + radii**2).prod())), 0, np.inf
    )[0]
    place = [
        f"(({axis} - {c}) / {r**2})"
        for axis, c, r in zip("xyz", (0.01, 0.02, 0.03), radii, strict=True)
    ]
    normal = f"{place[2]} / sqrt({' + '.join(part + '^2' for part in place)})"
    result = solved(
        grid=grid(41),
        boundary="free_space",
        materials=[{"permittivity": 10, **shape}],
        sources=[{"surface_density": normal, **shape}],
        output={"probes": {"p": [0.1, 0, 0.1]}},
    )
    inside = -factor / (1 + 9 * factor)
    assert result["probes"]["p"]["field"][2] == pytest.approx(inside, rel=3e-3)


@pytest.mark.parametrize("shape", [SPHEROID, {**CUBE, "scale": 0.7, **anywhere(4)}])
@pytest.mark.parametrize(
    ("key", "entry"),
    [
        ("electrodes", {"potential": 1}),
        ("materials", {"permittivity": 5}),
        ("sources", {"density": 1}),
    ],
)
def test_a_wrapped_shape_gives_the_same_anywhere_along_its_period(shape, key, entry):
    walls = {"x": "periodic", "y": "periodic", "z_max": 0.3}
    results = [
        solved(
            grid=grid(17),
            boundary=walls,
            **{key: [{**entry, "union": [shape], "translate": way, "wrap": True}]},
        )
        for way in ([0, 0, 0], [0.875, 0, 0], [5, -0.75, 0])
    ]
    assert [result["warnings"] for result in results] == [[]] * 3
    assert [result["energy"] for result in results] == pytest.approx(
        [results[0]["energy"]] * 3, rel=2e-5
    )


def test_separate_copies_are_conductors_of_their_own():
    ball = {"sphere": {"center": [-0.5, -0.5, 0], "radius": 0.2}}
    repeat = {"count": [2, 3, 1], "step": [1, 0.5, 0], "separate": True}
    each = {"1_2_0": {"potential": 3}, "0_1_0": {"charge": 0}}
    electrodes = [{"name": "ball", "potential": 1, **ball, "repeat": repeat, "each": each}]
    refine = [{"spacing": 0.1, "around": "ball"}]
    conductors = solved(grid={**grid(9), "refine": refine}, electrodes=electrodes)["conductors"]
    assert list(conductors)[:6] == [f"ball_{i}_{j}_0" for i in range(2) for j in range(3)]
    assert [conductors[f"ball_1_{j}_0"]["potential"] for j in range(3)] == [1, 1, 3]
    assert conductors["ball_0_1_0"]["charge"] == pytest.approx(0, abs=1e-9)


def test_a_mask_is_its_voxels():
    labels = np.zeros((8, 10, 12), np.uint8)
    labels[2:5, 3:7, 4:9], labels[6:, :2, :] = 2, 7
    np.save("labels.npy", labels)
    boxes = {2: {"min": [4, 3, 2], "max": [9, 7, 5]}, 7: {"min": [0, 0, 6], "max": [12, 2, 8]}}

    def energy(shape_of, **keys):
        return solved(
            boundary={"z_max": "insulating"},
            electrodes=[{"potential": 1, **shape_of(2)}],
            materials=[{"permittivity": 4, **shape_of(7)}],
            **keys,
        )["energy"]

    def mask(label):
        return {"mask": {"file": "labels.npy", "label": label}}

    true = energy(lambda label: {"box": boxes[label]}, grid={"cells": [12, 10, 8]})
    assert energy(mask) == pytest.approx(true, rel=1e-7)
    all_but_0 = [{"density": 1, "mask": {"file": "labels.npy"}}]
    assert -charge_on(solved(sources=all_but_0)) == pytest.approx(np.count_nonzero(labels))
    assert "no voxel" in refusal(sources=[{"density": 1, **mask(3)}])


def test_refine_puts_nodes_on_a_prism_s_faces():
    points = [[x + 0.013, y - 0.021] for x, y in ELL]
    electrodes = [{"name": "e", "potential": 1, "prism": {"points": points, "z": [0, 0.37]}}]
    solved(grid={**grid(5), "refine": [{"spacing": 0.2, "around": "e"}]}, electrodes=electrodes)
    with h5py.File("problem.h5") as file:
        for axis, places in zip("xyz", [*np.transpose(points), [0, 0.37]], strict=True):
            assert all(np.abs(file[axis][()] - place).min() < 1e-12 for place in places)


MANY = {"count": 1000, "step": 1}


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ({"prism": {"points": [[0, 0], [1, 1], [1, 0], [0, 1]], "z": [0, 1]}}, "at [0.5, 0.5]"),
        ({"prism": {"points": [[0, 0], [1, 1], [2, 2]], "z": [0, 1]}}, "encloses no area"),
        ({"prism": {"points": [[0, 0, 0]] * 3, "z": [0, 1]}}, "needs two numbers"),
        ({"prism": {"points": SQUARE, "z": [1, 0]}}, "low end is above"),
        ({"prism": {"points": SQUARE, "z": [0, 0]}}, "has no thickness"),
        ({"prism": {"points": [[0, 0]] * 10_001, "z": [0, 1]}}, "more than 10000 points"),
        ({"revolve": {"points": SQUARE}}, "radius -0.4"),
        ({"torus": {"center": 0, "radius": 1, "tube": 2}}, "tube, 2, is above"),
        ({"cone": {"from": 0, "to": 0, "radius": [1, 2]}}, "'from' is its 'to'"),
        ({**CUBE, "scale": [1, 0, 1]}, "scale cannot be 0"),
        ({**CUBE, "scale": 1e300}, "too small or too large"),
        ({**CUBE, "rotate": {"axis": 0, "degrees": 1}}, "cannot be 0"),
        ({**CUBE, "repeat": {"count": 2, "step": [1, 0, 1]}}, "step along y is 0"),
        ({**CUBE, "repeat": {"count": 2, "step": 1, "separate": True}}, "only an electrode's"),
        ({**CUBE, "repeat": MANY}, "the limit for a config is 100000"),
        ({**CUBE, "scale": 1e7, "wrap": True}, "the limit for a config"),
        ({"outside": CUBE, "wrap": True}, "has no end"),
        ({"translate": 1}, "needs one of box"),
    ],
)
def test_a_bad_shape_is_refused_at_once(shape, cause):
    message = refusal(grid=grid(5), boundary="periodic", materials=[{"permittivity": 2, **shape}])
    assert message.startswith("problem.yaml:1:") and cause in message
