"""Mesh files, as CAD programs write them."""

import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import as_config, call, charge_on, needs_assimp, refusal, report, solved
from meshes import binary_stl, box, obj, ply, saved, shuffled, sphere, text_stl, volume_of

pytestmark = needs_assimp
GRID = {"nodes": 21, "size": 2, "origin": -1}
CUBE = box(-0.4, 0.4)
TURN = {"rotate": {"axis": [1, 2, 3], "degrees": 40}}
RNG = np.random.default_rng(1)


def energy(shape):
    result = solved(grid=GRID, electrodes=[{"potential": 1, **shape}])
    assert result["warnings"] == []
    return result["energy"]


def volume(shape):
    result = solved(grid=GRID, sources=[{"density": 1, **shape}])
    assert result["warnings"] == []
    return -charge_on(result)


def with_a_sliver(triangles):
    """One edge is split on one side, and a triangle with no area fills the crack."""
    a, b, c = triangles[0]
    middle = (a + b) / 2
    return np.concatenate([[[a, middle, c], [middle, b, c], [a, b, middle]], triangles[1:]])


QUADS = b"""# corners
v -0.4 -0.4 -0.4\nv 0.4 -0.4 -0.4\nv -0.4 0.4 -0.4\nv 0.4 0.4 -0.4
v -0.4 -0.4 0.4\nv 0.4 -0.4 0.4\nv -0.4 0.4 0.4\nv 0.4 0.4 0.4\nvn 0 0 0
g one\nf 1//1 2//1 4//1 3//1\nf 5 6 8 7\nf 1 2 6 5
g two\nf 3 4 8 7\nf 1 3 7 5\nf -7 -5 -1 -3
"""
CUBES = {
    "binary.STL": binary_stl(CUBE),
    "padded.stl": binary_stl(CUBE) + b"\n",
    "text.stl": text_stl(CUBE),
    "windows.stl": b"\xef\xbb\xbf" + text_stl(CUBE).upper().replace(b"\n", b"\r\n"),
    "no normals.stl": text_stl(CUBE).replace(b"normal 0 0 0", b"normal -1.#IND00 -nan(ind) 0"),
    "marked.obj": b"\xef\xbb\xbf" + QUADS[10:].replace(b"8 7\n", b"8 7 # a side\n"),
    "two solids.stl": text_stl(CUBE[:5]) + text_stl(CUBE[5:]),
    "triangles.obj": obj(CUBE),
    "quads.obj": QUADS,
    "text.ply": ply(CUBE),
    "binary.ply": ply(CUBE, "binary_little_endian"),
    "flipped.stl": binary_stl(shuffled(box(-0.4, 0.4, (8,) * 6), RNG)),
    "unequal sides.stl": binary_stl(box(-0.4, 0.4, (1, 2, 3, 4, 5, 7))),
    "slivers.stl": binary_stl(np.concatenate([with_a_sliver(CUBE), np.zeros((2, 3, 3))])),
    "repeats.stl": binary_stl(np.concatenate([CUBE, CUBE[:3, ::-1]])),
    "two-sided.stl": binary_stl(np.concatenate([CUBE, CUBE[:, ::-1]])),
    "twice.stl": binary_stl(np.concatenate([CUBE, CUBE])),
}


@pytest.mark.parametrize("name", CUBES)
def test_a_cube_from_a_file_is_a_box(name):
    """Unturned, its faces lie on node planes, and the grid's lines run through its edges."""
    shape = saved(CUBES[name], name)
    for placing, tolerance in (({}, 1e-7), (TURN, 3e-4)):
        true = energy({"box": {"min": -0.4, "max": 0.4}, **placing})
        assert energy({**shape, **placing}) == pytest.approx(true, rel=tolerance)


def test_vertices_that_differ_by_rounding_are_one():
    shaken = CUBE + RNG.uniform(-4e-7, 4e-7, CUBE.shape)
    assert volume(saved(shaken)) == pytest.approx(0.512, rel=1e-5)


BODIES = {
    "apart": ([box(-0.8, -0.2), box(0.1, 0.6)], 0.216 + 0.125),
    "crossing": ([box(-0.5, 0.2), box(0, 0.6)], 0.343 + 0.216 - 0.008),
    "sharing a face": ([box(-0.5, [0, 0.5, 0.5]), box([0, -0.5, -0.5], 0.5)], 1),
    "sharing an edge": ([box(0, [0.8, 0.4, 0.5]), box(0, [0.4, 0.8, 0.5])], 0.24),
    "flush within": ([box(0, 0.5), box(0, [0.2, 0.5, 0.5])], 0.125),
    "hollow": ([box(-0.5, 0.5), box(-0.3, 0.3)[:, ::-1]], 1 - 0.216),
    "in a cavity": ([box(-0.1, 0.1), box(-0.5, 0.5), box(-0.3, 0.3)[:, ::-1]], 1 - 0.216 + 0.008),
}


@pytest.mark.parametrize("name", BODIES)
def test_several_bodies_fill_what_they_enclose(name):
    bodies, true = BODIES[name]
    triangles = np.concatenate(bodies)
    assert volume(saved(triangles)) == pytest.approx(true, rel=1e-7)
    if name != "flush within":  # Only the file's order tells those two apart.
        turned = {**saved(shuffled(triangles, RNG)), **TURN, "scale": 0.8}
        assert volume(turned) == pytest.approx(true * 0.8**3, rel=2e-3)


@pytest.mark.parametrize(
    ("body", "added"),
    [
        (box(-0.3, 0.3), 0.216),
        (box([-0.1, -0.1, -0.3], 0.1), 0.016),
        (box([-0.4, -0.1, -0.1], [0.4, 0.1, 0.1]), 0.024),
    ],
    ids=["filling", "post", "rod"],
)
def test_a_body_may_touch_the_cavity_that_it_lies_in(body, added):
    hollow, true = BODIES["hollow"]
    assert volume(saved(np.concatenate([*hollow, body]))) == pytest.approx(true + added, rel=1e-7)


def test_faces_that_lie_on_each_other_change_no_charge():
    def charge(shape):
        electrodes = [{"name": "e", "potential": 1, **shape}]
        return charge_on(solved(grid=GRID | {"nodes": 21}, electrodes=electrodes), "e")

    square = np.array([[-0.3, -0.3, 0.1], [0.3, -0.3, 0.1], [0.3, 0.3, 0.1], [-0.3, 0.3, 0.1]])
    both_sides = square[[[0, 1, 2], [0, 2, 3], [3, 2, 1], [3, 1, 0]]]
    assert charge(saved(both_sides)) == pytest.approx(charge(saved(both_sides[:2])), rel=1e-7)
    lows = np.array([-0.3, -0.1, 0.1])[np.indices((3, 3, 3)).reshape(3, -1).T]
    bricks = np.concatenate([box(low, low + 0.2) for low in lows])
    assert charge(saved(bricks)) == pytest.approx(charge(saved(box(-0.3, 0.3))), rel=5e-3)


def test_a_body_within_another_draws_a_warning():
    shape = saved(np.concatenate([box(-0.5, 0.5), box(0.1, 0.3)]))
    (warning,) = solved(grid=GRID, sources=[{"density": 1, **shape}])["warnings"]
    assert "(0.2, 0.2, 0.2)" in warning and "cavity" in warning


def test_a_fine_mesh_is_as_accurate_as_the_body_that_it_stands_for():
    triangles = sphere(0.6, 160)
    radius = (volume_of(triangles) * 3 / (4 * np.pi)) ** (1 / 3)
    shapes = saved(shuffled(triangles, RNG)), {"sphere": {"center": 0, "radius": radius}}
    assert energy(shapes[0]) == pytest.approx(energy(shapes[1]), rel=2e-4)
    materials = ([{"permittivity": 10, **shape}] for shape in shapes)
    first, second = (solved(grid=GRID, boundary="z", materials=one)["energy"] for one in materials)
    assert first == pytest.approx(second, rel=3e-4)


def test_holes_are_named_and_never_filled():
    shape = saved(np.delete(box(-0.4, 0.4, (4,) * 6), [0, 1], axis=0))
    where = "1 hole, near (-0.4, -0.3, -0.3)"
    assert where in refusal(grid=GRID, materials=[{"permittivity": 2, **shape}])
    assert where in refusal(grid=GRID, sources=[{"density": 2, **shape}])
    output = {"probes": {"inside": [-0.3, -0.3, -0.3]}}
    result = solved(grid=GRID, electrodes=[{"potential": 1, **shape}], output=output)
    assert where in result["warnings"][0] and result["probes"]["inside"]["potential"] < 1


def test_an_open_mesh_is_a_sheet():
    side = box(-0.4, 0.4, (3,) * 6)[-18:]
    true = energy({"box": {"min": [-0.4, -0.4, 0.4], "max": 0.4}})
    for triangles in (side, np.concatenate([side, side[:, ::-1]])):
        assert energy(saved(triangles)) == pytest.approx(true, rel=1e-7)
    bowl = sphere(0.6, 40)
    bowl = saved(bowl[(bowl[..., 2] < 1e-9).all(axis=1)])
    electrodes = [{"name": "e", "potential": 1, **bowl, **TURN}]
    result = solved(grid={**GRID, "nodes": 41}, boundary="free_space", electrodes=electrodes)
    # Kelvin's bowl.
    assert charge_on(result, "e") == pytest.approx(4 * 0.6 * (np.pi / 2 + 1), rel=5e-3)


def test_a_mesh_in_another_unit_is_told_which_would_fit():
    keys = {"units": "m", "grid": {"nodes": 9, "size": 0.1}}
    shape = saved(box(20, 60))
    message = refusal(**keys, electrodes=[{"potential": 1, **shape}])
    assert "outside the grid" in message and "drawn in mm, 'scale: 0.001'" in message
    warnings = solved(**keys, materials=[{"permittivity": 2, **saved(box(0, 60))}])["warnings"]
    assert "far larger" in warnings[0] and "'scale: 0.001'" in warnings[0]
    keys = {"units": "mm", "grid": {"nodes": 9, "size": 100}}
    message = refusal(**keys, electrodes=[{"potential": 1, **saved(box(0.02, 0.06))}])
    assert "drawn in m, 'scale: 1000'" in message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.stl", b"", "it is empty"),
        ("a.stl", binary_stl(CUBE)[:-20], "cut short"),
        ("a.stl", text_stl(CUBE)[:-200], "cut short"),
        ("a.stl", binary_stl(CUBE * [1, 1, np.nan]), "NaN"),
        ("a.stl", binary_stl(CUBE * [1, 0, 0]), "no triangle with an area"),
        ("a.stl", b"no mesh", "cannot read the mesh"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "cannot read the mesh"),
        ("a.ply", ply(CUBE).replace(b"vertex 8", b"vertex 2000000000"), "cut short"),
        ("a.ply", ply(CUBE)[:-30], "cut short"),
        ("a.ply", ply(CUBE, "binary_little_endian")[:-30], "cannot read the mesh"),
        ("a.step", b"ISO-10303-21;", ".stl, .obj or .ply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(name, content, cause):
    message = refusal(grid=GRID, electrodes=[{"potential": 1, **saved(content, name)}])
    assert message.startswith("problem.yaml:1:") and cause in message


def test_too_many_triangles_are_refused_before_they_are_read():
    with open("huge.stl", "wb") as file:
        file.write(bytes(80) + struct.pack("<I", 10**8))
        file.truncate(84 + 50 * 10**8)
    huge = {"mesh": {"file": "huge.stl"}}
    copies = {**saved(sphere(0.1, 20)), "repeat": {"count": 20, "step": 1}}
    for shape in (huge, copies):
        assert "5000000 triangles" in refusal(grid=GRID, electrodes=[{"potential": 1, **shape}])


def test_a_result_needs_its_mesh_only_to_go_on():
    keys = {"grid": GRID, "output": {"volume": ["potential"]}}
    path = as_config(**keys, electrodes=[{"potential": 1, **saved(CUBE)}])
    first, second = report("run", path), report("run", path, "--resume", "problem.h5")
    assert first["energy"] == pytest.approx(second["energy"], rel=1e-7)
    saved(1.1 * CUBE)
    assert "have changed" in call("run", path, "--resume", "problem.h5", code=2).stderr
    Path("part.stl").unlink()
    call("plot", "problem.h5", "-o", "cube.svg")
    assert 'class="conductors"' in Path("cube.svg").read_text()


def test_a_mesh_far_from_its_origin_is_told_of_its_rounding():
    far = {**saved(box(2**20, 2**20 + 1)), "translate": -(2**20) - 0.5}
    result = solved(grid=GRID, electrodes=[{"potential": 1, **far}])
    assert "float32 holds its vertices only to 1e-01 of its size" in result["warnings"][0]
    assert result["energy"] == pytest.approx(energy({"box": {"min": -0.5, "max": 0.5}}), rel=1e-6)
