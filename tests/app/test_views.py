"""converge, inspect, plot, progress, and the commands in the docs."""

import csv
import io
import math
import os
import pty
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from conftest import CONFIGS, PROGRAM, ROOT, call, command, config, report, sets

SVG = "{http://www.w3.org/2000/svg}"


def picture(*words):
    call("plot", *words, "-o", "picture.svg")
    text = Path("picture.svg").read_text()
    assert len(text) < 2e6 and not re.search(r"\b(nan|inf)\b", re.sub('base64,[^"]*', "", text))
    return ElementTree.fromstring(text)


def labels(svg):
    return [node.text for node in svg.iter(SVG + "text")]


def test_sines_are_of_second_order():
    study = report("converge", CONFIGS / "sines.yaml", "--expect-order", 2, "-o", "study.h5")
    assert [level["nodes"][0] for level in study["levels"]] == [17, 33, 65]
    assert study["order"] == pytest.approx(2, abs=0.005)
    assert report("inspect", "study.h5") == study
    assert "slope 2.00" in labels(picture("study.h5"))
    assert "2.00" in call("converge", CONFIGS / "sines.yaml", "--expect-order", 1.8, code=4).stdout


def test_the_cube_extrapolates_to_its_published_capacitance():
    study = report("converge", CONFIGS / "cube_capacitance.yaml", "-o", "study.h5")
    found = study["quantities"]["capacitance.cube.cube"]
    miss = abs(found["extrapolated"] - 4 * math.pi * 0.660678)
    assert miss < 5e-4 * found["extrapolated"] and miss < found["uncertainty"]
    call(
        "converge", CONFIGS / "concentric_spheres.yaml", "--set", "grid.nodes=17", "-o", "study.h5"
    )
    order = report("inspect", "study.h5")["quantities"]["energy"]["order"]
    assert f"energy, order {order:.2f}" in labels(picture("study.h5", "--quantity", "energy"))


def test_what_diverges_is_not_extrapolated_and_what_is_exact_is_settled():
    small = sets("grid.nodes=9", "sources.0.at=4", "output={probes: {self: 4}}")
    study = report("converge", CONFIGS / "point_charge.yaml", *small)["quantities"]
    for name in ("energy", "probes.self.potential"):
        assert (study[name]["converging"], study[name]["extrapolated"]) == (False, None)
    for name in ("probes.self.field.x", "conductors.x_min.charge"):
        assert (study[name]["converging"], study[name]["trend"]) == (True, "settled")
    too_many = call("converge", CONFIGS / "sines.yaml", "--levels", 10, code=2)
    assert "finest level" in too_many.stderr and "level 1" not in too_many.stderr


TOUCHING = """
grid: {nodes: [9, 9, 1], size: 1}
boundary: {x_max: 1, y_max: open}
screening_length: 0.01
electrodes:
  - {name: bar, potential: 1, box: {min: [0.25, 0.375, -1], max: [0.5, 0.625, 1]}}
  - {name: post, potential: 0, box: {min: [0.625, 0, -1], max: [0.75, 0.25, 1]}}
output:
  probes: {corner: [0.5, 0.625, 0], face: [0.5, 0.5, 0]}
  capacitance: true
  unit_potentials: [bar]
"""


def test_a_jump_in_an_expression_is_not_settled_on_a_wrong_value():
    text = "grid: {nodes: [3, 3, 8], size: 1}\nboundary: {all: insulating, z_min: 0, z_max: 1}\n"
    study = report("converge", config(text + "permittivity: 'z < 0.3 ? 1 : 10'"))
    charge = study["quantities"]["conductors.z_max.charge"]
    assert abs(charge["extrapolated"] - 1 / (0.3 + 0.7 / 10)) <= charge["uncertainty"] < 1e-6


def test_the_geometry_decides_which_figures_have_a_limit():
    study = report("converge", config(TOUCHING), "-o", "study.h5")
    found = study["quantities"]
    corner = {f"probes.corner.field.{axis}" for axis in "xyz"}
    assert {name for name in found if found[name]["uncertainty"] is None} == {
        "energy",
        "conductors.x_max.charge",
        "conductors.y_min.charge",
        "capacitance.post.post",
        *corner,
        *(f"unit_potentials.bar.{name}" for name in corner),
    }
    assert all(it["has_limit"] == (it["extrapolated"] is not None) for it in found.values())
    assert found["unit_potentials.bar.probes.face.potential"]["extrapolated"] == pytest.approx(1)
    assert len(study["levels"]) == len(found["energy"]["values"]) == 3
    assert report("inspect", "study.h5") == study
    for words in ("the screening length", "not in the uncertainties"):
        assert sum(words in warning for warning in study["warnings"]) == 1


@pytest.mark.parametrize(
    "wall, has_limit", [("x < 0.3 ? 0 : sin(pi * x)", False), ("sin(pi * x)", True)]
)
def test_a_jump_along_a_wall_has_no_limit_of_energy(wall, has_limit):
    text = f"grid: {{nodes: [9, 9, 1], size: 1}}\nboundary: {{y_max: {{potential: '{wall}'}}}}"
    assert report("converge", config(text))["quantities"]["energy"]["has_limit"] == has_limit


def test_inspect_gives_slices_points_and_lines():
    call("run", CONFIGS / "axes.yaml")
    table = call("inspect", "axes.h5", "--slice", "across_y").stdout
    with h5py.File("axes.h5") as file:
        np.testing.assert_array_equal(
            np.loadtxt(io.StringIO(table)), file["slices/across_y/potential"]
        )
    cut = call("inspect", "axes.h5", "--slice", "y=2.6", "--format", "csv").stdout
    np.testing.assert_allclose(
        np.loadtxt(io.StringIO(cut), delimiter=","), np.loadtxt(io.StringIO(table))
    )
    point = report("inspect", "axes.h5", "--at", "-0.9,2.3,8")
    assert [point["potential"], *point["field"]] == pytest.approx([822.1, -1, -10, -100])
    line = report("inspect", "axes.h5", "--from", "0,2,3", "--to", "0,2,19")
    assert line["potential"] == pytest.approx([20 + 100 * z for z in range(3, 20, 2)])
    assert "outside the grid" in call("inspect", "axes.h5", "--at", "0,0,0", code=2).stderr
    assert "across_x" in call("inspect", "axes.h5", "--slice", "mid", code=2).stderr
    assert "across_z (z = 7)" in call("inspect", "axes.h5").stdout
    call("run", CONFIGS / "periodic_pair.yaml")
    values = [report("inspect", "periodic_pair.h5", "--at", f"{x},0.5,0.5") for x in (0.25, -1.75)]
    assert values[0]["potential"] == values[1]["potential"]


def test_an_option_that_would_be_ignored_is_refused():
    ball = "electrodes=[{name: a, potential: 2, sphere: {center: 4, radius: 2}}]"
    job = [
        config("grid: {nodes: 9}"),
        *sets(ball, "output={unit_potentials: true, probes: {p: 4}}"),
    ]
    call("run", *job)
    call("converge", *job, "--levels", 2, "-o", "study.h5")
    for words in [
        "inspect problem.h5 --table conductors --unit-potential a",
        "inspect problem.h5 --table probes --quantity field",
        "inspect problem.h5 --quantity field",
        "inspect problem.h5 --format csv",
        "inspect problem.h5 --at 1,1,1 --format csv",
        "inspect problem.h5 --slice mid --json --format csv",
        "inspect study.h5 --quantity energy",
        "plot problem.h5 -o a.svg --history --quantity field",
        "plot problem.h5 -o a.svg --history --unit-potential a",
        "plot study.h5 -o a.svg --unit-potential a",
    ]:
        message = call(*words.split(), code=2).stderr
        assert message.startswith(f"{words.split()[-2]}: error: this has no effect"), words
    probes = report("inspect", "problem.h5", "--table", "probes", "--unit-potential", "a")
    assert probes["potential"] == [1]


def test_a_view_defaults_to_the_first_quantity_that_is_stored():
    output = "output={volume: permittivity, slices: {m: {z: 7, quantities: [density, field]}}}"
    call("run", CONFIGS / "axes.yaml", *sets(output))
    np.testing.assert_allclose(report("inspect", "axes.h5", "--slice", "m"), math.hypot(1, 10, 100))
    np.testing.assert_array_equal(report("inspect", "axes.h5", "--slice", "z=5"), 1)
    assert "field" in labels(picture("axes.h5"))
    assert "permittivity" in labels(picture("axes.h5", "--from", "0,2,3", "--to", "0,2,19"))


def test_a_file_that_is_not_a_whole_result_gets_one_line():
    call("run", CONFIGS / "axes.yaml")
    Path("cut.h5").write_bytes(Path("axes.h5").read_bytes()[:9000])
    Path("text.h5").write_text("hello")
    h5py.File("other.h5", "w").close()
    with h5py.File("axes.h5", "r+") as file:
        file.attrs["format_version"] = 3
    for name, cause in [
        ("none.h5", "No such file"),
        ("cut.h5", "cut short"),
        ("text.h5", "not an HDF5 file"),
        ("other.h5", "not a poisson3d result"),
        ("axes.h5", "newer format"),
    ]:
        (line,) = call("inspect", name, code=2).stderr.splitlines()
        assert line.startswith(name) and cause in line


def test_names_stay_text():
    names = "output={slices: {'<a>&\"': {z: 0.5}}, probes: {'=SUM(A1,\"x\")': 0.5}}"
    call("run", CONFIGS / "sines.yaml", *sets(names))
    assert any('<a>&"' in label for label in labels(picture("sines.h5")))
    table = call("inspect", "sines.h5", "--table", "probes", "--format", "csv").stdout
    assert list(csv.reader(io.StringIO(table)))[1][0] == '\'=SUM(A1,"x")'


@pytest.mark.parametrize("log", [[], ["--log"]])
@pytest.mark.parametrize("walls", ["0", "7", "-x", "x-3", "sin(x*y*997)"])
def test_any_field_is_drawn(walls, log):
    nodes = "[1025, 1025, 2]" if "sin" in walls else "[9, 2, 5]"
    call("run", config(f"grid: {{nodes: {nodes}}}\nboundary: {{all: {{potential: {walls}}}}}"))
    assert len(list(picture("problem.h5", *log).iter(SVG + "image"))) == 2
    assert "distance" in labels(picture("problem.h5", "--from", "0,0,0", "--to", "8,1,1", *log))
    assert "iteration" in labels(picture("problem.h5", "--history"))


def test_a_heat_map_has_true_aspect_units_and_outlines():
    call("run", CONFIGS / "floating_slab.yaml", *sets("units=um", "grid.size=[2, 1, 1]"))
    svg = picture("floating_slab.h5", "--slice", "y=0.5")
    frame = svg.find(f"{SVG}clipPath/{SVG}rect")
    assert float(frame.get("width")) == pytest.approx(2 * float(frame.get("height")))
    assert {"x [um]", "z [um]", "potential [V]"} <= set(labels(svg))
    assert any(path.get("class") == "conductors" for path in svg.iter(SVG + "path"))


@pytest.mark.parametrize("plain", [False, True])
def test_a_terminal_gets_a_progress_line_and_advice(plain):
    ours, theirs = pty.openpty()
    words = command("run", config("grid: {nodes: 400}\nboundary: 1\nsolver: {method: jacobi}"))
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1" if plain else ""}
    with subprocess.Popen(words, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        while b" left" not in shown or b"far faster" not in shown:
            shown += os.read(ours, 4096)
        process.kill()
    assert re.search(rb"\riteration \d+  max_error \S+  \S+ iterations/s  .* left", shown)
    assert b"method: direct" in shown and (b"\033" not in shown) == plain


@pytest.mark.parametrize(
    "page", ["docs/tutorial.md", "docs/results.md", "docs/images.md", "docs/shapes.md", "README.md"]
)
def test_the_commands_in_the_docs_run(page):
    os.symlink(CONFIGS, "configs")
    path = {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    blocks = re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    blocks = [(kind, text) for kind, text in blocks if "./dev" not in text]
    assert blocks
    for kind, text in blocks:
        if kind == "yaml":
            config(text, text.split()[1])
        elif kind == "sh":
            subprocess.run(["bash", "-ec", text], check=True, env=os.environ | path)
        else:
            exec(text, {})


def test_outlines_come_from_the_stored_shapes_and_not_from_the_config():
    call("run", CONFIGS / "concentric_spheres.yaml", "-o", "a.h5")
    call("plot", "a.h5", "--slice", "x=0.1", "-o", "whole.svg")
    with h5py.File("a.h5", "r+") as file:
        config_text = file["input/config"][()]
        file["input/config"][()] = "not a config"
    call("plot", "a.h5", "--slice", "x=0.1", "-o", "without_config.svg")
    with h5py.File("a.h5", "r+") as file:
        file["input/config"][()] = config_text
        del file["input/electrodes"]  # As the first release wrote it.
    call("plot", "a.h5", "--slice", "x=0.1", "-o", "without_shapes.svg")
    pictures = {
        Path(f"{name}.svg").read_text() for name in ("whole", "without_config", "without_shapes")
    }
    assert len(pictures) == 1 and 'class="conductors"' in pictures.pop()
