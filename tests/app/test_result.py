"""The result file, as other programs read it."""

import shutil
import subprocess

import h5py
import numpy as np
import pytest
import xarray as xr
from conftest import CONFIGS, ROOT, call, config, report, sets

EVERYTHING = """
units: mm
grid: {nodes: [9, 11, 13], size: [2, 2.5, 3], origin: [-1, 0, 0]}
boundary: {x: periodic, z_max: {potential: y}}
materials: [{permittivity: 4, box: {min: [-1, 0, 0], max: [1, 2.5, 0.6]}}]
electrodes:
  - {name: 'a"b é', potential: 5, sphere: {center: [0, 1.25, 2], radius: 0.4}}
  - {name: =island, charge: 1e-15, box: {min: [-0.5, 1, 0.9], max: [0.5, 1.5, 1.2]}}
sources: [{density: 1e-6}]
solver: {method: cg}
output:
  volume: [potential, field, permittivity, density, conductor]
  slices:
    movie: {y: 1.3, every: 7, quantities: [potential, field, conductor]}
  probes: {x: [0.1, 0.2, 0.3], <b>: [3, 1, 1]}
  capacitance: true
  unit_potentials: true
"""


def linear(x, y, z):
    return x + 10 * y + 100 * z


@pytest.mark.parametrize("compression", [0, 4])
def test_axes_mean_the_same_everywhere(compression):
    call("run", CONFIGS / "axes.yaml", *sets(f"output.compression={compression}"))
    volume = xr.open_dataset("axes.h5", engine="h5netcdf")
    assert volume.potential.dims == ("z", "y", "x")
    assert abs(volume.potential - linear(volume.x, volume.y, volume.z)).max() < 1e-9
    np.testing.assert_allclose(volume.field.sel(component="y"), -10)
    for axis, position, dims in [("x", 0, "zy"), ("y", 2.6, "zx"), ("z", 7, "yx")]:
        cut = xr.open_dataset("axes.h5", engine="h5netcdf", group=f"slices/across_{axis}")
        assert cut.potential.dims == tuple(dims)
        assert (cut.attrs["normal"], cut.position) == (axis, position)
        at = {axis: position} | {name: cut[name] for name in dims}
        assert abs(cut.potential - linear(**at)).max() < 1e-9
    with h5py.File("axes.h5") as file:
        assert file["potential"].compression_opts == (compression or None)


@pytest.mark.skipif(not shutil.which("h5dump"), reason="no h5dump")
def test_h5dump_reads_all_of_it():
    call("run", config(EVERYTHING), "-o", "all.h5")
    dump = subprocess.run(["h5dump", "all.h5"], capture_output=True, text=True, check=True)
    assert '"poisson3d-result"' in dump.stdout and not dump.stderr


def test_vtk_reads_the_volumes():
    hdf = pytest.importorskip("vtkmodules.vtkIOHDF")
    call("run", CONFIGS / "axes.yaml", "-o", "axes.hdf")
    reader = hdf.vtkHDFReader()
    reader.SetFileName("axes.hdf")
    reader.Update()
    image = reader.GetOutput()
    assert image.GetDimensions() == (5, 7, 9)
    for node in (0, 17, 314):
        value = image.GetPointData().GetArray("potential").GetValue(node)
        assert value == pytest.approx(linear(*image.GetPoint(node)))
    assert image.GetPointData().GetArray("field").GetTuple(40) == pytest.approx((-1, -10, -100))


@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_every_part_opens_and_agrees_with_the_report(precision):
    ran = report("run", config(EVERYTHING), *sets(f"solver.precision={precision}"))
    assert report("inspect", "problem.h5") == ran
    assert ran["conductors"]["z_max"]["potential"] is None
    groups = []
    with h5py.File("problem.h5") as file:
        file.visititems(lambda name, it: groups.append(name) if hasattr(it, "keys") else None)
        assert file["potential"].dtype == precision
        assert (file["x"].attrs["units"], file["field"].attrs["units"]) == ("mm", "V/m")
        np.testing.assert_array_equal(file["potential"][..., 0], file["potential"][..., -1])
        assert file["potential"][()].max() == ran["potential"]["max"]
        assert (file["conductor"][8, 5, 4], file["permittivity"][1, 1, 1]) == (1, 4)
        assert list(file["conductors/conductor"].asstr()) == list(ran["conductors"])
        assert file["capacitance/matrix"][()].tolist() == ran["capacitance"]["matrix"]
        assert file['unit_potentials/a"b é/potential'][()].max() == 1
        movie = file["slices/movie"]
        last = ran["iterations"]
        assert list(movie["iteration"]) == [*range(0, last, 7), last]
        np.testing.assert_array_equal(movie["field_frames"][-1], movie["field"])
        assert list(file["convergence/iteration"]) == list(range(1, last + 1))
    for group in set(groups) - {"VTKHDF", "VTKHDF/PointData"}:
        xr.open_dataset("problem.h5", engine="h5netcdf", group=group).load().close()


@pytest.mark.parametrize(
    ("quantities", "signal"), [("density", None), ("[density, conductor]", "conductor")]
)
def test_a_unit_slice_names_only_a_signal_that_it_holds(quantities, signal):
    call("run", config(EVERYTHING), *sets(f"output.slices.movie.quantities={quantities}"))
    with h5py.File("problem.h5") as file:
        assert file["slices/movie"].attrs["signal"] == "density"
        unit = file['unit_potentials/a"b é/slices/movie']
        assert unit.attrs.get("signal") == signal and "density" not in unit


def test_the_stored_config_repeats_the_run():
    call("run", config(EVERYTHING), *sets("permittivity=1/3"), "-o", "first.h5")
    with h5py.File("first.h5") as file:
        call("run", config(file["input/config"].asstr()[()], "again.yaml"), "-o", "second.h5")
        with h5py.File("second.h5") as second:
            np.testing.assert_array_equal(file["potential"], second["potential"])


def test_frames_are_the_iterates_whatever_the_checks():
    jacobi = [CONFIGS / "point_charge.yaml", *sets("solver.check_every=24", "output.volume=[]")]
    call("run", *jacobi, *sets("solver.max_iterations=30"), "-o", "short.h5", code=3)
    call("run", *jacobi, *sets("solver.max_iterations=47", "output.slices.mid.every=10"), code=3)
    with h5py.File("point_charge.h5") as file, h5py.File("short.h5") as short:
        assert "potential" not in file and file.attrs["status"] == "max_iterations"
        assert list(file["slices/mid/iteration"]) == [0, 10, 20, 30, 40, 47]
        assert list(file["convergence/iteration"]) == [24, 47]
        frames = file["slices/mid/potential_frames"]
        np.testing.assert_array_equal(frames[3], short["slices/mid/potential"])


@pytest.mark.parametrize("name", ["result", "result.checkpoint"])
def test_format_1_still_opens_and_resumes(name):
    fixtures = ROOT / "tests" / "fixtures" / "format_1"
    stored = report("inspect", fixtures / f"{name}.h5")
    assert stored["nodes"] == [7, 6, 9] and "island" in stored["conductors"]
    call("plot", fixtures / f"{name}.h5", "-o", "old.svg")
    fresh = report("run", fixtures / "result.yaml")
    resumed = report("run", fixtures / "result.yaml", "--resume", fixtures / f"{name}.h5")
    assert resumed["iterations"] == fresh["iterations"]
    assert resumed["energy"] == pytest.approx(fresh["energy"], rel=1e-12)
    assert report("inspect", fixtures / "result.h5")["energy"] == pytest.approx(fresh["energy"])
    assert report("inspect", fixtures / "study.h5")["order"] == pytest.approx(2, abs=0.05)
