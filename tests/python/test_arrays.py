"""Arrays of every kind, in and out."""

from pathlib import Path

import h5py
import numpy as np
import poisson3d
import pytest
from conftest import BACKEND, CUBE, DEVICE, command, run_script, solve, solver_of

RANDOM = np.random.default_rng(1)
WHOLE_NUMBERS = RANDOM.integers(1, 100, (9, 11, 13))
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "g"]


def unaligned(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = [
    read_only,
    np.asfortranarray,
    lambda a: a[::-1, ..., ::-1].copy()[::-1, ..., ::-1],
    lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    lambda a: a.astype(a.dtype.newbyteorder()),
    unaligned,
]


def from_file(key, array, centering, config=CUBE, **more):
    with h5py.File("values.h5", "w") as file:
        file["values"] = array
    dataset = {"file": "values.h5", "dataset": "values", "centering": centering, **more}
    return solve({**config, **key(dataset)}).potential


def as_density(values):
    return {"sources": [{"density": values}]}


def as_permittivity(values):
    return {"permittivity": values, "boundary": {"z_max": 1}}


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_and_layout_is_read_rightly(kind):
    values = WHOLE_NUMBERS if kind[0] == "u" else WHOLE_NUMBERS - 50
    values = values / 8 if kind[0] in "fg" else values
    expected = from_file(as_density, values, "nodes")
    solver = solver_of(CUBE, {"solver.method": "direct"})
    for layout in LAYOUTS:
        array = layout(values.astype(kind))
        np.testing.assert_array_equal(solve({**CUBE, **as_density(array)}).potential, expected)
        np.testing.assert_array_equal(solver.solve(density=array).potential, expected)


def test_half_precision_is_read_to_its_ends():
    values = np.zeros((9, 11, 13), np.float16)
    values[4, 5, 3:7] = [6e-8, -3e-5, 65504, -0.333]
    result = solve({**CUBE, **as_density(values), "output": {"volume": ["density"]}})
    np.testing.assert_allclose(result.to_xarray().density, values.astype(float), rtol=1e-14)


@pytest.mark.parametrize("kind", ["?", "u1", "i8"])
def test_labels_on_cells(kind):
    labels = (WHOLE_NUMBERS[1:, 1:, 1:] % 2).astype(kind)
    expected = from_file(as_permittivity, labels, "cells", values={0: 1, 1: 7})
    for layout in LAYOUTS:
        given = {"array": layout(labels), "values": {np.int64(0): 1, True: np.float32(7)}}
        np.testing.assert_array_equal(solve({**CUBE, **as_permittivity(given)}).potential, expected)


def test_a_flat_grid_takes_two_axes_and_a_broadcast_array():
    flat = {"grid": {"nodes": [13, 1, 9], "size": 1}}
    values = np.broadcast_to(np.linspace(1, 2, 13), (9, 13))
    expected = from_file(as_permittivity, values, "nodes", flat)
    np.testing.assert_array_equal(solve({**flat, **as_permittivity(values)}).potential, expected)


@pytest.mark.parametrize("count", [0, 3, 3000])
def test_points_in_every_layout(count):
    table = RANDOM.uniform(0.1, 0.9, (count, 4)).astype(np.float32).astype(float)
    expected = solve({**CUBE, "sources": {"charges": table}}).potential
    solver = solver_of(CUBE)
    for array in [table, table.astype("f4"), *(layout(table) for layout in LAYOUTS)]:
        np.testing.assert_array_equal(solver.solve(points=array).potential, expected)


def test_small_arrays_are_lists_of_numbers():
    nodes = np.linspace(0, 1, 9) ** 2
    config = {
        "grid": {"nodes": np.int32(9), "size": (1, 1, 1), "coordinates": {"z": nodes}},
        "output": {"probes": {"density": np.full(3, 0.5)}},
    }
    result = solve(config)
    np.testing.assert_array_equal(result.z, nodes)
    assert "density" in result.summary["probes"]


def test_a_contiguous_array_is_not_copied():
    printed = run_script("""
import resource, numpy as np
def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
config = {"grid": {"nodes": 9, "size": 1}}
solver = poisson3d.Solver(config, backend=BACKEND)
points = np.full((4_000_000, 4), 0.4)
solver.solve(points=points[:600_000])
before = peak()
solver.solve(points=points)
print((peak() - before) / points.nbytes)
""")
    assert float(printed) < 0.5


def test_a_change_to_an_array_in_use_is_noticed():
    values = WHOLE_NUMBERS.astype(float)
    result = solve({**CUBE, **as_permittivity(values)})
    expected = solve({**CUBE, **as_permittivity(values.copy())})
    values[4] = 1
    np.testing.assert_array_equal(result.field, expected.field)
    with pytest.raises(poisson3d.InputError, match="was changed"):
        result.field_at([0.5, 0.5, 0.5])


def wavy_voxels():
    return {"array": RANDOM.integers(0, 8, (24, 24, 24)) // 7, "values": {0: 1, 1: 9}}


PROBED = {
    "shapes": DEVICE,
    "float32": {**DEVICE, "solver": {"precision": "float32"}},
    "periodic": {
        **DEVICE,
        "boundary": {"all": "periodic", "z": 0},
        "materials": [{"permittivity": 5, "box": {"min": 0, "max": [0.3, 1, 0.7]}}],
    },
    "thin layer": {
        **DEVICE,
        "materials": [{"permittivity": 1.2, "box": {"min": [0, 0, 0.8], "max": [1, 1, 0.81]}}],
    },
    "jump": {**DEVICE, "materials": [], "permittivity": "x + z < 0.53 ? 1 : 6"},
    "voxels": {**DEVICE, "materials": [], "permittivity": wavy_voxels()},
    "free space": {**DEVICE, "boundary": "free_space"},
    "graded": {
        **DEVICE,
        "grid": {"size": 1, "spacing": 0.06, "refine": [{"spacing": 0.03, "around": "tip"}]},
    },
    "flat": {**DEVICE, "grid": {"nodes": [41, 41, 1], "size": 1, "origin": [0, 0, 0.45]}},
    "no surface": {**CUBE, "boundary": {"all": "periodic", "z": "x"}},
}


@pytest.mark.filterwarnings("ignore::poisson3d.SolverWarning")
@pytest.mark.parametrize("name", PROBED)
def test_values_at_points_are_those_of_probes(name):
    points = np.random.default_rng(2).random((1500, 3))
    points[:40] = np.round(points[:40] * 4) / 4
    if name == "periodic":
        points[40:300, :2] += np.random.default_rng(3).integers(-3, 3, (260, 2))
    probes = {f"p{i}": point for i, point in enumerate(points)}
    result = solve({**PROBED[name], "output": {"probes": probes}})
    for key, values_at in [("potential", result.potential_at), ("field", result.field_at)]:
        expected = np.array([probe[key] for probe in result.summary["probes"].values()])
        np.testing.assert_allclose(values_at(points), expected, rtol=1e-10, atol=1e-11)
        np.testing.assert_allclose(values_at(points[:2]), expected[:2], rtol=1e-10, atol=1e-11)
        np.testing.assert_allclose(values_at(list(points[7])), expected[7], rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("count", [2, 70_000])
def test_bad_points_are_named(count):
    result = solve(DEVICE)
    for value, words in [(np.nan, "holds a value that is NaN"), (1.01, "is outside the grid")]:
        points = np.full((count, 3), 0.05)
        points[-1, 1] = value
        with pytest.raises(poisson3d.InputError, match=f"row {count - 1}.* {words}"):
            result.potential_at(points)
    with pytest.raises(poisson3d.InputError, match=r"\(N, 3\)"):
        result.field_at(np.zeros((count, 4)))
    assert result.field_at(np.zeros((0, 3))).shape == (0, 3)


def test_effective_is_the_programs():
    image = RANDOM.integers(0, 3, (8, 9, 10))
    np.save("image.npy", image)
    words = ["--values", "0:0,1..2:3", "--axis", "y", "--subdivide", "2", "--crop", "1:9,:,:7"]
    expected = command("effective", "image.npy", *words)
    options = {"axis": "y", "subdivide": 2, "crop": [(1, 9), slice(None), slice(7)]}
    for given in [*(layout(image) for layout in LAYOUTS), "image.npy"]:
        found = poisson3d.effective(given, {0: 0, "1..2": 3}, backend=BACKEND, **options)
        assert found == expected
    with pytest.raises(poisson3d.InputError, match="image: .* more than two labels"):
        poisson3d.effective(image)


def test_a_mask_and_a_wall_are_arrays_that_a_file_keeps():
    mask = np.zeros((8, 10, 12), bool)
    mask[2:4, 5:, 3:6] = True
    wall = np.broadcast_to(np.linspace(0, 1, 13), (11, 13))
    config = {**CUBE, "boundary": {"z_max": wall}, "electrodes": [{"potential": 2, "mask": mask}]}
    box = {"min": [0.25, 0.5, 0.25], "max": [0.5, 1, 0.5]}
    twin = {**CUBE, "boundary": {"z_max": "x"}, "electrodes": [{"potential": 2, "box": box}]}
    result = solve(config)
    assert result.potential == pytest.approx(solve(twin).potential, abs=1e-7)
    result.save("mask.h5")
    point = [0.7, 0.3, 0.6]
    assert poisson3d.load("mask.h5").field_at(point) == pytest.approx(result.field_at(point))


def test_a_sweep_changes_a_separate_copy_and_a_potential_that_varied():
    pads = {"name": "pad", "potential": 0, "box": {"min": [0.2, 0.3, 0], "max": [0.5, 0.7, 0]}}
    pads["repeat"] = {"count": [2, 1, 1], "step": [0.3, 0, 0], "separate": True}
    ball = {"name": "ball", "potential": "x", "sphere": {"center": 0.6, "radius": 0.2}}
    charged = {"surface_density": 1, "sphere": {"center": 0.35, "radius": 0.2}}
    config = {**CUBE, "electrodes": [pads, ball], "sources": [charged]}
    solver = solver_of(config)
    for volts in range(8):
        changes = {"pad_1_0_0": volts} | ({"ball": 3} if volts % 3 == 1 else {})
        settings = {"electrodes.pad.each": {"1_0_0": {"potential": volts}}}
        settings["electrodes.ball.potential"] = changes.get("ball", "x")
        result, fresh = solver.solve(potentials=changes), solve(config, settings)
        assert result.potential == pytest.approx(fresh.potential, abs=1e-6)
        assert result.energy == pytest.approx(fresh.energy, rel=1e-6)
    result.save("swept.h5")
    with h5py.File("swept.h5") as file:
        Path("again.yaml").write_text(file["input/config"].asstr()[()])
    assert solve("again.yaml").potential == pytest.approx(result.potential, abs=1e-6)
