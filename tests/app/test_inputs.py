"""Limits, the schema and the command line."""

import json
import os
import re
import resource
import shutil

import h5py
import numpy as np
import pytest
import yaml
from conftest import BACKEND, CONFIGS, call, config, needs_assimp, report, sets

SCHEMA = json.loads((CONFIGS / "poisson3d.schema.json").read_text())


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


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
@pytest.mark.parametrize("megabytes", [200, 256, 330, 400, 470, 540])
def test_direct_never_hangs_under_a_limit(limit, megabytes):
    def cap():
        resource.setrlimit(limit, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    job = ["run", CONFIGS / "sines.yaml", *sets("grid.nodes=110"), "--backend", "cpu"]
    job += ["--threads", "2"]
    summary = report(*job, preexec_fn=cap)
    assert summary["exact"]["linf"] < 1e-4
    if summary["method"] != "direct":
        done = call(*job, *sets("solver.method=direct"), code=2, preexec_fn=cap)
        assert "the direct method cannot run here" in done.stderr


def test_auto_spares_a_large_grid_on_a_gpu_the_loading_of_cublas():
    def method(nodes):
        job = ["run", CONFIGS / "sines.yaml", *sets(f"grid.nodes={nodes}", "output.volume=[]")]
        return report(*job)["method"]

    assert method(33) == "direct"
    assert method(129) == ("multigrid" if BACKEND == "cuda" else "direct")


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
    reason = "before a GPU" if "cuda" in call("--version").stdout else "built without CUDA"
    assert re.search(f"using the CPU.*{reason}", call("run", sines, "--backend", "auto").stderr)
    assert report("run", sines)["backend"] == BACKEND


def test_a_missing_gpu_is_named():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    large = ("check", CONFIGS / "point_charge.yaml", *sets("grid.nodes=200"), "--backend")
    cause = "driver|no GPU|without CUDA"
    assert re.search(cause, call(*large, "cuda", code=2, env=hidden).stderr)
    assert re.search(cause, call(*large, "cuda", "--device", 99, code=2).stderr)
    assert re.search(f"using the CPU.*({cause})", call(*large, "auto", env=hidden).stderr)


EXAMPLES = [
    pytest.param(path, id=path.stem, marks=[needs_assimp] if "mesh:" in path.read_text() else [])
    for path in sorted(CONFIGS.glob("*.yaml"))
]


@pytest.mark.parametrize("path", EXAMPLES)
def test_every_example_runs_and_fits_the_schema(path):
    jsonschema = pytest.importorskip("jsonschema")
    shutil.copy(CONFIGS / "tilted_cube.stl", ".")
    assert report("run", shutil.copy(path, "."))["status"] == "converged"
    with h5py.File(path.stem + ".h5") as file:
        for text in (path.read_text(), file["input/config"].asstr()[()]):
            jsonschema.validate(yaml.safe_load(text), SCHEMA)


SHAPES = "box sphere cylinder cone ellipsoid torus prism revolve mask mesh".split()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("config", ""),
        *((name, name + ".") for name in ("grid", "boundary", "solver", "output")),
        ("coordinates", "grid.coordinates."),
        ("refinement", "grid.refine.0."),
        ("wall", "boundary.all."),
        ("robin", "boundary.all.robin."),
        ("dataset", "permittivity."),
        ("material", "materials.0."),
        ("electrode", "electrodes.0."),
        ("source", "sources.0."),
        ("table", "sources.0.charges."),
        *((name, f"materials.0.{name}.") for name in SHAPES),
        ("rotation", "materials.0.box={min: 0, max: 1};materials.0.rotate."),
        ("repeat", "materials.0.box={min: 0, max: 1};materials.0.repeat."),
        ("shape", "materials.0.outside."),
        ("slice", "output.slices.s."),
    ],
)
def test_the_schema_has_the_keys_of_the_parser(name, path):
    message = call(
        "check", config("grid: {nodes: 3}"), *sets(*(path + "qqqqqq=1").split(";")), code=2
    ).stderr
    node = SCHEMA if name == "config" else SCHEMA["definitions"][name]
    assert set(message.split("the keys here are ")[1].strip().split(", ")) == set(
        node["properties"]
    )


def test_a_config_may_come_on_standard_input():
    with h5py.File("density.h5", "w") as file:
        file["rho"] = np.ones((5, 5, 5))
    text = (
        "grid: {nodes: 5}\nsources: {density: {file: density.h5, dataset: rho, centering: nodes}}"
    )
    expected = report("run", config(text))
    piped = report("run", "-", input="\ufeff" + text.replace("\n", "\r\n"))
    assert piped["output"] == "stdin.h5" and piped["energy"] == expected["energy"]
    assert report("inspect", "stdin.h5")["energy"] == expected["energy"]
    assert report("check", "-", input=text)["nodes"] == [5, 5, 5]
    assert call("run", "-", input="grid: {nodse: 5}", code=2).stderr.startswith("stdin:1:8: ")
    assert "needs 'grid'" in call("run", "-", input="", code=2).stderr


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["run", "problem.yaml", *sets("grid.nodse=3")], 2, "--set grid.nodse: unknown key"),
        (["run", "problem.yaml", *sets("sources={charge: 1e308, at: 2}")], 1, "overflow"),
        (["converge", 'absent "\x1b".yaml'], 2, 'absent "\x1b".yaml: cannot read'),
        (["check", "problem.yaml", "--unknown"], 2, "--unknown"),
        (["inspect", "problem.yaml"], 2, "not an HDF5 file"),
    ],
)
def test_an_error_is_also_printed_as_json(words, code, cause):
    config("grid: {nodes: 5}")
    plain, with_json = call(*words, code=code), call(*words, "--json", code=code)
    assert plain.stdout == "" and with_json.stderr == plain.stderr
    error = json.loads(with_json.stdout)
    assert error.keys() == {"status", "message", "hint"} and error["status"] == "error"
    assert cause in error["message"] and error["hint"] in plain.stderr
