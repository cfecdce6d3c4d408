"""The examples of real devices, against values from outside."""

import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml
from conftest import CONFIGS, needs_assimp, report

PI = math.pi


def test_the_inverted_coax_has_the_capacitance_of_finite_elements():
    result = report("run", shutil.copy(CONFIGS / "inverted_coax.yaml", "."))
    figure = result["quantities"]["capacitance.point.mantle"]
    assert abs(figure["extrapolated"] + 2.27634e-12) <= figure["uncertainty"] <= 3e-15


def solid_angle(outline, point):
    """By triangles: Van Oosterom and Strackee, IEEE Trans. Biomed. Eng. 30 (1983) 125."""
    first, *others = np.pad(outline, ((0, 0), (0, 1))) - np.asarray(point, float)
    total = 0
    for a, b, c in zip([first] * len(others), others, others[1:], strict=False):
        la, lb, lc = np.linalg.norm([a, b, c], axis=1)
        below = la * lb * lc + a @ b * lc + a @ c * lb + b @ c * la
        total += 2 * math.atan2(np.linalg.det([a, b, c]), below)
    return abs(total)


def test_the_surface_trap_has_the_potentials_of_the_gapless_plane():
    path = shutil.copy(CONFIGS / "surface_trap.yaml", ".")
    rail, pad = (
        entry["prism"]["points"] for entry in yaml.safe_load(Path(path).read_text())["electrodes"]
    )
    figures = report("run", path)["quantities"]
    for name, outline, count in (("rf", rail, 2), ("pad", pad, 1)):
        figure = figures[f"unit_potentials.{name}.probes.ion.potential"]
        true = count * solid_angle(outline, [0, 0, 66]) / (2 * PI)
        assert abs(figure["extrapolated"] - true) <= figure["uncertainty"] <= 1e-2
    assert not figures["conductors.rf.charge"]["has_limit"]


@needs_assimp
def test_the_cube_from_its_script_has_the_published_capacitance():
    subprocess.run([sys.executable, CONFIGS / "tilted_cube.py"], check=True)
    assert Path("tilted_cube.stl").read_text() == (CONFIGS / "tilted_cube.stl").read_text()
    result = report("run", shutil.copy(CONFIGS / "tilted_cube.yaml", "."))
    figure = result["quantities"]["conductors.cube.charge"]
    assert abs(figure["extrapolated"] - 0.73510e-12) <= figure["uncertainty"] <= 3e-15
