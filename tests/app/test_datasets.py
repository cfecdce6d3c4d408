"""Arrays that a config takes from HDF5 files."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import call, config, report, sets

PLATES = "grid: {nodes: [3, 4, 9], size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"
LOWER = np.indices((8, 3, 2))[0] < 3
SERIES = pytest.approx(1 / (3 / 8 / 5 + 5 / 8 / 2))
VOXELS = "permittivity: {file: data.h5, dataset: k, centering: cells}"


def dataset(values, more="", file="data.h5", **attributes):
    with h5py.File(file, "w") as stream:
        stream["k"] = values
        stream["k"].attrs.update(attributes)
    return f"{{file: {file}, dataset: /k, {more}}}"


def top_charge(more):
    return report("run", config(PLATES + more))["conductors"]["z_max"]["charge"]


def refusal(more):
    return call("run", config(PLATES + more), code=2).stderr


def test_permittivity_from_voxels_labels_and_nodes():
    for values, more in [
        (np.where(LOWER, 5.0, 2.0).astype(">f4"), ""),
        (np.where(LOWER, 5, 2), "values: as_is"),
        (LOWER.astype("u1"), "values: {0: 2, 1: 5}"),
        (LOWER, "values: {false: 2, true: 5}"),
        (np.where(LOWER, -128, 127).astype("i1"), "values: {-128: 5, 127: 2}"),
        (np.where(LOWER, -300, 7).astype(">i2"), "values: {-300: 5, 7: 2}"),
        (np.where(LOWER, 65535, 256).astype("u2"), "values: {65535: 5, 256: 2}"),
        (np.where(LOWER, 5, 2).astype("u1"), "values: as_is"),
        (LOWER.astype("f4"), "values: {0: 2, 1: 5}"),
        (np.where(LOWER, 5, 2).astype("f2"), ""),
    ]:
        assert top_charge("permittivity: " + dataset(values, "centering: cells, " + more)) == SERIES
    nodes = 1.0 + np.indices((9, 4, 3))[0]
    expected = pytest.approx(8 / sum((1 / k + 1 / (k + 1)) / 2 for k in range(1, 9)))
    assert top_charge("permittivity: " + dataset(nodes, "centering: nodes")) == expected


def test_the_digest_of_a_dataset_does_not_depend_on_its_type():
    digests = set()
    for kind in ("i1", ">i2", "i8", "f4", "f8"):
        values = dataset(np.where(LOWER, -5, 2).astype(kind), "centering: cells")
        call("run", config(PLATES + f"sources: [{{density: {values}}}]"))
        with h5py.File("problem.h5") as result:
            digests.add(result["input"].attrs["datasets_digest"])
    assert len(digests) == 1


def test_a_voxel_density_keeps_its_charge_and_splits_when_refined():
    values = np.random.default_rng(1).random((8, 3, 2))
    name = config(PLATES + f"sources: [{{density: {dataset(values, 'centering: cells')}}}]")
    study = report("converge", name)["quantities"]
    total = np.add(*(study[f"conductors.z_{end}.charge"]["values"] for end in ("min", "max")))
    np.testing.assert_allclose(total, -values.mean())


def test_a_million_charges_give_the_same_bits_on_any_threads():
    table = np.random.default_rng(2).random((1_000_000, 4))
    name = config(f"grid: {{nodes: 20, size: 1}}\nsources: [{{charges: {dataset(table)}}}]")
    one, three = (report("run", name, "--threads", n, "-o", f"{n}.h5") for n in (1, 3))
    total = sum(wall["charge"] for wall in one["conductors"].values())
    assert total == pytest.approx(-table[:, 3].sum())
    assert (one["energy"], one["conductors"]) == (three["energy"], three["conductors"])


def test_bad_datasets_are_refused_with_their_cause():
    good = np.ones((8, 3, 2))
    holed = good.copy()
    holed[4, 1, 0] = np.nan
    for values, more, cause in [
        (good.T, "centering: cells", "looks transposed"),
        (good, "centering: nodes", "(8, 3, 2) with 'centering: cells'"),
        (good, "", "needs 'centering'"),
        (good.astype(int), "centering: cells", "values: as_is"),
        (good.astype(int), "centering: cells, values: {0: 1}", "the label 1"),
        (holed, "centering: cells", "NaN at (0.25, 0.5, 0.5625)"),
        (0 * good, "centering: cells", "permittivity is 0"),
        (["text"], "centering: cells", "plain numbers"),
    ]:
        message = refusal("permittivity: " + dataset(values, more))
        assert message.startswith("problem.yaml:3:") and cause in message
    assert "row 1" in refusal(f"sources: [{{charges: {dataset([[0, 0, 0, 1], [0, 2, 0, 1]])}}}]")
    assert "No such file" in refusal("sources: [{charges: {file: no.h5, dataset: k}}]")
    assert not Path("problem.h5").exists()


def test_inputs_are_relative_to_the_config_and_never_replaced():
    os.mkdir("mes données")
    dataset(np.ones((8, 3, 2)), file="mes données/é k.h5")
    text = PLATES + "permittivity: {file: é k.h5, dataset: k, centering: cells}"
    name = config(text, "mes données/l'essai.yaml")
    comma = os.environ | {"LC_ALL": "de_DE.UTF-8"}
    assert report("run", name, env=comma)["output"] == "l'essai.h5"
    os.symlink("mes données/é k.h5", "link.h5")
    for output in (name, "mes données/é k.h5", "link.h5"):
        assert "would replace the input" in call("run", name, "-o", output, code=2).stderr
    assert Path(name).read_text() == text


def test_packed_values_are_unpacked():
    dataset(np.where(LOWER, 400, 100).astype("i2"), scale_factor=0.01, add_offset=1.0)
    assert top_charge(VOXELS) == SERIES
    dataset(np.where(LOWER, 4.0, 1.0), add_offset=[1], _FillValue=np.nan)
    assert top_charge(VOXELS) == SERIES
    signed = np.where(LOWER, 200, 80).astype("u1").view("i1")
    dataset(signed, scale_factor=0.025, _Unsigned=np.bytes_("true"))
    assert top_charge(VOXELS) == SERIES
    table = dataset(np.array([[2, 2, 1, 8]]), scale_factor=0.25)
    assert top_charge(f"sources: [{{charges: {table}}}]") == pytest.approx(1 - 2 * 0.25)


def test_a_dataset_that_xarray_packed_is_read_as_xarray_reads_it():
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    data = xarray.Dataset({"k": (("z", "y", "x"), np.where(LOWER, 5.0, 2.0))})
    packing = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 3, "_FillValue": -9999}
    for encoding in ({}, {"k": packing}):
        data.to_netcdf("data.h5", engine="h5netcdf", encoding=encoding)
        assert top_charge(VOXELS) == SERIES


@pytest.mark.parametrize(
    ("kind", "hole", "attributes", "mark"),
    [
        ("f8", 9999, {"_FillValue": 9999}, "_FillValue 9999"),
        ("f8", np.nan, {"_FillValue": np.nan}, "_FillValue NaN"),
        ("f4", 1e20, {"missing_value": [-1, 1e20]}, "missing_value 1e+20"),
        ("i2", 7, {"_FillValue": 7, "scale_factor": 2.0}, "_FillValue 7"),
        ("f4", 9.969209968386869e36, {}, "NaN|missing"),
    ],
)
def test_a_missing_element_is_refused_by_its_mark(kind, hole, attributes, mark):
    values = np.ones((8, 3, 2), kind)
    voxels = dataset(values, "centering: cells", **attributes)
    assert top_charge("permittivity: " + voxels) > 0
    values[4, 1, 0] = hole
    dataset(values, **attributes)
    table = dataset(np.array([[1, 1, 1, hole]], kind), file="table.h5", **attributes)
    for use in (VOXELS, f"sources: {{density: {voxels}}}", f"sources: {{charges: {table}}}"):
        message = refusal(use)
        assert any(words in message for words in mark.split("|")), message


def test_a_missing_element_is_no_fault_where_it_is_unused_or_given_a_value():
    voxels = dataset(np.where(LOWER, 2.0, -1), "centering: cells", _FillValue=-1.0)
    source = f"sources: {{density: {voxels}, box: {{min: 0, max: [1, 1, 0.25]}}}}"
    assert top_charge(source) == pytest.approx(1 - 2 * 0.25 * 0.125, rel=0.02)
    labels = dataset(LOWER.astype("u1"), "centering: cells, values: {0: 2, 1: 5}", _FillValue=0)
    assert top_charge("permittivity: " + labels) == SERIES


def test_a_virtual_dataset_needs_all_of_its_sources():
    os.mkdir("parts")
    layout = h5py.VirtualLayout((8, 3, 2), "f8")
    for name, planes, value in (("low", slice(0, 3), 5.0), ("top", slice(3, 8), 2.0)):
        shape = (planes.stop - planes.start, 3, 2)
        dataset(np.full(shape, value), file=f"parts/{name}.h5")
        layout[planes] = h5py.VirtualSource(f"{name}.h5", "k", shape)
    with h5py.File("parts/data.h5", "w") as file:
        file.create_virtual_dataset("k", layout, fillvalue=1)
    use = VOXELS.replace("data.h5", "parts/data.h5")
    assert top_charge(use) == SERIES
    assert "would replace" in call("run", "problem.yaml", "-o", "parts/top.h5", code=2).stderr
    with h5py.File("parts/top.h5", "r+") as file:
        assert "top.h5 is still open for writing" in refusal(use)
        del file["k"]
    assert "its source 'k' in" in refusal(use)
    os.remove("parts/top.h5")
    assert "its source file top.h5 is gone" in refusal(use)


@pytest.mark.parametrize("single_writer", [False, True])
def test_a_file_that_its_writer_holds_is_refused(single_writer):
    with h5py.File("data.h5", "w", libver="latest" if single_writer else None) as file:
        file.create_dataset("k", (8, 3, 2), fillvalue=2, chunks=(1, 3, 2))
        if single_writer:
            file.swmr_mode = True
        file.flush()
        message = refusal(VOXELS)
        assert "data.h5" in message and "open for writing" in message
        file["k"][:3] = 5
    with h5py.File("data.h5"):
        assert top_charge(VOXELS) == SERIES


def test_a_file_system_without_locks_serves_for_inputs_and_results():
    Path("lock.c").write_text("#include <errno.h>\nint flock() { errno = ENOLCK; return -1; }\n")
    subprocess.run(["cc", "-shared", "-fPIC", "lock.c", "-o", "no_locks.so"], check=True)
    dataset(np.where(LOWER, 5.0, 2.0))
    lockless = os.environ | {"LD_PRELOAD": str(Path("no_locks.so").resolve())}
    assert subprocess.run(["flock", "data.h5", "true"], env=lockless).returncode != 0
    for env in (lockless, lockless | {"HDF5_USE_FILE_LOCKING": "TRUE"}):
        job = ["run", config(PLATES + VOXELS)]
        assert report(*job, env=env)["conductors"]["z_max"]["charge"] == SERIES
        call(*job, *sets("solver.tolerance=1e-12"), "--resume", "problem.h5", env=env)
        assert report("inspect", "problem.h5", env=env)["max_error"] <= 1e-12
