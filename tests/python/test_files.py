"""Saving and loading."""

import resource

import h5py
import numpy as np
import poisson3d
import pytest
import xarray
from conftest import CUBE, DEVICE, ROOT, command, solve, solver_of

OUTPUT = {
    "volume": ["potential", "field", "permittivity", "density", "conductor"],
    "unit_potentials": ["tip"],
    "capacitance": True,
    "probes": {"p": 0.5},
    "slices": {"cut": {"y": 0.33, "quantities": ["field"], "every": 2}},
}
POINTS = np.random.default_rng(1).random((300, 3))


def contents(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update({name: item[()] if hasattr(item, "shape") else 0})
        )
    return found


def stored_config(path):
    text = contents(path)["input/config"]
    with open("again.yaml", "wb") as file:
        file.write(text)
    return "again.yaml"


def test_a_saved_file_is_the_programs():
    config = {**DEVICE, "solver": {"method": "multigrid"}, "output": OUTPUT}
    command("run", "-", config=config)
    solve(config).save("saved.h5")
    ours, theirs = contents("saved.h5"), contents("stdin.h5")
    assert ours.keys() == theirs.keys()
    for name in ours.keys() - {"input/config"}:
        np.testing.assert_array_equal(ours[name], theirs[name], name)


def test_the_saved_config_repeats_a_changed_solve_with_its_arrays():
    random = np.random.default_rng(1)
    voxels = {"array": random.integers(0, 2, (24, 24, 24), "u1"), "values": {0: 1, 1: 2}}
    result = solver_of({**DEVICE, "permittivity": voxels}).solve(
        potentials={"island": 3, "x_min": -1},
        points=random.uniform(0.02, 0.1, (2000, 4)),
        density=random.random((25, 25, 25), "f4"),
    )
    result.save("saved.h5")
    again = command("run", stored_config("saved.h5"), "-o", "again.h5", "--resume", "saved.h5")
    assert again["status"] == "converged", again
    assert again["conductors"]["island"] == pytest.approx(result.summary["conductors"]["island"])
    assert again["energy"] == pytest.approx(result.energy)
    xarray.open_dataset("saved.h5", engine="h5netcdf", group="arrays/array_0").close()


def test_an_array_that_has_changed_is_left_out():
    points = np.full((2000, 4), 0.4)
    result = solver_of(CUBE).solve(points=points)
    points += 0.1
    with pytest.warns(poisson3d.SolverWarning, match="cannot repeat the run"):
        result.save("saved.h5")
    np.testing.assert_array_equal(poisson3d.load("saved.h5").field, result.field)
    refusal = command("run", stored_config("saved.h5"), "-o", "again.h5")
    assert "an array in a Python program" in refusal["message"]


def test_the_density_that_is_saved_is_that_of_the_solve():
    density = np.ones((9, 11, 13))
    result = solver_of({**CUBE, "output": {"volume": ["density"]}}).solve(density=density)
    density[:] = 5
    result.save("saved.h5")
    np.testing.assert_allclose(contents("saved.h5")["density"], 1)
    with pytest.raises(poisson3d.InputError, match="no volume of the potential"):
        poisson3d.load("saved.h5").potential.sum()


@pytest.mark.filterwarnings("ignore::poisson3d.SolverWarning")
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"permittivity": np.random.default_rng(1).uniform(1, 3, (24, 24, 24))},
        {"boundary": "free_space", "grid": {"nodes": 49, "size": 2, "origin": -0.5}},
        {"solver": {"precision": "float32"}},
        {"boundary": "periodic", "neutralize": True, "electrodes.tip": None},
        {
            "grid.nodes": [25, 1, 25],
            "grid.axial": True,
            "materials": None,
            "electrodes.island": None,
        }
        | {"electrodes.tip.sphere.center": [0, 0, 0.5]},
        {"grid.nodes": None, "accuracy": 0.05, "sources": None},
    ],
)
def test_a_loaded_result_is_the_saved_one(more, tmp_path):
    result = solve(DEVICE, more)
    result.save("saved.h5")
    (tmp_path / "saved.h5").rename("moved.h5")
    loaded = poisson3d.load("moved.h5")
    assert loaded.summary == command("inspect", "moved.h5")
    loaded.save("copy.h5")
    (tmp_path / "moved.h5").unlink()
    assert loaded.charges == result.charges == poisson3d.load("copy.h5").charges
    np.testing.assert_array_equal(loaded.potential, result.potential)
    np.testing.assert_array_equal(loaded.x, result.x)
    close = {"rtol": 1e-6, "atol": 1e-6}
    np.testing.assert_allclose(loaded.field, result.field, **close)
    np.testing.assert_allclose(loaded.field_at(POINTS), result.field_at(POINTS), **close)
    np.testing.assert_allclose(loaded.potential_at(POINTS), result.potential_at(POINTS), **close)
    name = next(iter(result.charges))
    np.testing.assert_allclose(loaded.unit_potential(name), result.unit_potential(name), atol=1e-3)
    assert "<img" in loaded._repr_html_()


def test_a_loaded_field_needs_no_padding():
    ball = {"potential": 1, "sphere": {"center": 0, "radius": 1}}
    grid = {"nodes": 33, "size": 2.4, "origin": -1.2}
    solve({"grid": grid, "boundary": "free_space", "electrodes": [ball]}).save("saved.h5")
    on_the_ball = (POINTS - 0.5) / np.linalg.norm(POINTS - 0.5, axis=1, keepdims=True)
    np.testing.assert_allclose(
        poisson3d.load("saved.h5").field_at(on_the_ball), on_the_ball, atol=0.02
    )


def test_xarray_holds_what_the_file_does():
    result = solve({**DEVICE, "units": "mm", "output": {"volume": OUTPUT["volume"]}})
    result.save("saved.h5")
    with xarray.open_dataset("saved.h5", engine="h5netcdf") as stored:
        for ours in (result.to_xarray(), poisson3d.load("saved.h5").to_xarray()):
            for name in [*OUTPUT["volume"], "x"]:
                xarray.testing.assert_equal(ours[name], stored[name])
                assert ours[name].units == stored[name].units


def test_every_stored_format_loads():
    paths = sorted((ROOT / "tests" / "fixtures").glob("format_*/*.h5"))
    loaded = 0
    for path in paths:
        with h5py.File(path) as file:
            if file.attrs.get("format") != "poisson3d-result":
                continue
            stored = {name: file[name][()] for name in ("potential", "field") if name in file}
        result = poisson3d.load(path)
        assert result.summary == command("inspect", str(path))
        for name, values in stored.items():
            np.testing.assert_array_equal(getattr(result, name), values)
        loaded += 1
    assert loaded >= 3


def test_a_failed_save_harms_no_later_one():
    result = solve(DEVICE)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(poisson3d.MachineError, match="cannot write"):
            result.save("saved.h5")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    result.save("saved.h5")
    assert poisson3d.load("saved.h5").energy == result.energy
