"""The picture of a config, and the framing of heat maps."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import as_config, call, sets

SVG = "{http://www.w3.org/2000/svg}"
KEYS = {
    "grid": {"nodes": [21, 11, 5], "size": [2, 1, 1]},
    "materials": [
        {"name": "<oxide> & co", "permittivity": 4, "sphere": {"center": 0.5, "radius": 0.25}}
    ],
    "electrodes": [
        {
            "name": "gate",
            "potential": 1,
            "box": {"min": [1.25, 0.25, 0.25], "max": [1.75, 0.5, 0.75]},
        }
    ],
    "output": {"volume": ["potential"]},
}


class Picture:
    def __init__(self, file, *options):
        call("plot", file, *options, "-o", "picture.svg")
        self.root = ElementTree.parse("picture.svg").getroot()
        self.texts = [text.text for text in self.root.iter(SVG + "text")]
        panel = self.root.find(f".//{SVG}clipPath/{SVG}rect")
        self.left, self.top, self.width, self.height = (
            float(panel.get(key)) for key in ("x", "y", "width", "height")
        )

    def path(self, name):
        return self.root.find(f".//{SVG}path[@class='{name}']").get("d")

    def outline(self, name, window=(0, 2, 0, 1)):
        x, y = np.array(re.findall(r"[ML]([-\d.]+) ([-\d.]+)", self.path(name)), float).T
        across, up = (x - self.left) / self.width, 1 - (y - self.top) / self.height
        return np.interp(across, [0, 1], window[:2]), np.interp(up, [0, 1], window[2:])


def test_a_config_is_drawn_with_no_solve():
    picture = Picture(as_config(**KEYS))
    assert sorted(os.listdir()) == ["picture.svg", "problem.yaml"]
    assert {"<oxide> & co", "gate", "geometry at z = 0.5 (mid)"} <= set(picture.texts)
    assert (picture.path("grid").count("V"), picture.path("grid").count("H")) == (21, 11)
    x, y = picture.outline("conductors")
    assert [x.min(), x.max(), y.min(), y.max()] == pytest.approx([1.25, 1.75, 0.25, 0.5], abs=0.005)
    huge = Picture("problem.yaml", "--slice", "z=0.65", *sets("grid.nodes=20001"))
    x, y = huge.outline("dielectrics")
    assert np.hypot(x - 0.5, y - 0.5) == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize("file", ["problem.yaml", "problem.h5"])
def test_a_heat_map_is_framed_as_asked(file):
    call("run", as_config(**KEYS))
    zoomed = Picture(file, "--window", "0.2:0.6,0.4:0.8", "--range", "-7:9")
    x, y = zoomed.outline("dielectrics", (0.2, 0.6, 0.4, 0.8))
    assert np.hypot(x - 0.5, y - 0.5) == pytest.approx(0.25, abs=0.001)
    assert zoomed.width == zoomed.height and {"-6", "8"} <= set(zoomed.texts)
    shapes = [Picture(file, "--aspect", aspect) for aspect in ("equal", "4", "auto")]
    assert [shape.height / shape.width for shape in shapes] == pytest.approx([0.5, 2, 0.75])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--window", "0:1"], "not of the form"),
        (["--window", "1:0,0:1"], "not of the form"),
        (["--window", "5:6,0:1"], "x runs from 0 to 2"),
        (["--range", "0:nan"], "not of the form"),
        (["--aspect", "0"], "not an aspect"),
        (["--slice", "z=7"], "outside the grid"),
        (["--slice", "side"], "no slice 'side'"),
        (["--history"], "this is a config"),
        (sets("grid.nodse=3"), "unknown key"),
    ],
)
def test_a_bad_picture_is_refused(options, cause):
    assert cause in call("plot", as_config(**KEYS), *options, "-o", "a.svg", code=2).stderr
    assert not Path("a.svg").exists()
