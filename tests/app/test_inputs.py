"""Datasets, limits, the schema and the command line."""

import json
import os
import re
import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from conftest import BACKEND, CONFIGS, call, config, report, sets

PLATES = "grid: {nodes: [3, 4, 9], size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"
SCHEMA = json.loads((CONFIGS / "poisson3d.schema.json").read_text())


def dataset(values, more="", file="data.h5"):
    with h5py.File(file, "w") as stream:
        stream["k"] = values
    return f"{{file: {file}, dataset: /k, {more}}}"


def top_charge(more):
    return report("run", config(PLATES + more))["conductors"]["z_max"]["charge"]


def refusal(more):
    return call("run", config(PLATES + more), code=2).stderr


def test_permittivity_from_voxels_labels_and_nodes():
    lower = np.indices((8, 3, 2))[0] < 3
    series = pytest.approx(1 / (3 / 8 / 5 + 5 / 8 / 2))
    for values, more in [
        (np.where(lower, 5.0, 2.0).astype(">f4"), ""),
        (np.where(lower, 5, 2), "values: as_is"),
        (lower.astype("u1"), "values: {0: 2, 1: 5}"),
        (lower, "values: {false: 2, true: 5}"),
    ]:
        assert top_charge("permittivity: " + dataset(values, "centering: cells, " + more)) == series
    nodes = 1.0 + np.indices((9, 4, 3))[0]
    expected = pytest.approx(8 / sum((1 / k + 1 / (k + 1)) / 2 for k in range(1, 9)))
    assert top_charge("permittivity: " + dataset(nodes, "centering: nodes")) == expected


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


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (17 << 20), "16 MiB"),
        ("grid: [" + "1," * 7_000_000 + "]", "values"),
        ("- " * 100_000 + "1", "64 levels"),
        ("grid: {nodes: 2e8}", "too large"),
        ("grid: {nodes: 600}", "would fit"),
        (
            "grid: {nodes: [999, 999, 2]}\nsolver: {method: jacobi, max_iterations: 1e9}\n"
            "output: {slices: {s: {z: 0, every: 1}}}",
            "frames of slice 's'",
        ),
    ],
    ids=["size", "values", "depth", "overflow", "memory", "frames"],
)
def test_limits_are_refused_under_a_cap(text, cause):
    words = ("run", config(text), "--backend", "cpu", "--threads", 2)
    assert cause in call(*words, code=2, preexec_fn=capped).stderr


def test_fifty_thousand_listed_charges_run_under_the_cap():
    charges = "".join(f"- {{charge: 1, at: [{1 + n % 7}, 2.5, 3]}}\n" for n in range(50_000))
    words = ("run", config("grid: {nodes: 9}\nsources:\n" + charges), "--backend", "cpu")
    walls = report(*words, "--threads", 2, preexec_fn=capped)["conductors"].values()
    assert sum(wall["charge"] for wall in walls) == pytest.approx(-50_000)


def test_the_command_line():
    assert re.fullmatch(r"poisson3d \d+\.\d+\.\d+ \(.*\)\n", call("--version").stdout)
    assert "Examples:" in call("--help").stdout and "--resume" in call("run", "--help").stdout
    assert "did you mean 'run'" in call("rnu", code=2).stderr
    assert "--backend" in call("run", "a.yaml", "--backend", "gpu", code=2).stderr
    assert "No such file" in call("run", "a.yaml", code=2).stderr
    sines = CONFIGS / "sines.yaml"
    plan = report("check", sines, *sets("boundary.x=open"))
    assert (plan["method"], plan["nodes"]) == ("multigrid", [17] * 3) and "open" in plan["reason"]
    assert "is -" in call("check", sines, *sets("permittivity=x-0.5"), code=2).stderr
    assert not os.listdir()
    quiet = call("run", sines, "--quiet", "--backend", "auto")
    assert quiet.stdout == quiet.stderr == ""
    assert "using the CPU" in call("run", sines, "--backend", "auto").stderr
    assert report("run", sines)["backend"] == BACKEND


def test_a_missing_gpu_is_named():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    large = ("check", CONFIGS / "point_charge.yaml", *sets("grid.nodes=200"), "--backend")
    cause = "driver|no GPU|without CUDA"
    assert re.search(cause, call(*large, "cuda", code=2, env=hidden).stderr)
    assert re.search(cause, call(*large, "cuda", "--device", 99, code=2).stderr)
    assert re.search(f"using the CPU.*({cause})", call(*large, "auto", env=hidden).stderr)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_runs_and_fits_the_schema(path):
    jsonschema = pytest.importorskip("jsonschema")
    assert report("run", shutil.copy(path, "."))["status"] == "converged"
    with h5py.File(path.stem + ".h5") as file:
        for text in (path.read_text(), file["input/config"].asstr()[()]):
            jsonschema.validate(yaml.safe_load(text), SCHEMA)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("config", ""),
        *((name, name + ".") for name in ("grid", "boundary", "solver", "output")),
        ("wall", "boundary.all."),
        ("robin", "boundary.all.robin."),
        ("dataset", "permittivity."),
        ("material", "materials.0."),
        ("electrode", "electrodes.0."),
        ("source", "sources.0."),
        ("table", "sources.0.charges."),
        *((name, f"materials.0.{name}.") for name in ("box", "sphere", "cylinder")),
        ("shape", "materials.0.outside."),
        ("slice", "output.slices.s."),
    ],
)
def test_the_schema_has_the_keys_of_the_parser(name, path):
    message = call("check", config("grid: {nodes: 3}"), *sets(path + "qqqqqq=1"), code=2).stderr
    node = SCHEMA if name == "config" else SCHEMA["definitions"][name]
    assert set(message.split("the keys here are ")[1].strip().split(", ")) == set(
        node["properties"]
    )
