"""Meshes for the tests. Each is an array of triangles, of the shape (count, 3, 3)."""

import itertools
import struct
from pathlib import Path

import numpy as np


def quads(corners):
    """Two triangles for each cell of a sheet of points, of the shape (rows, columns, 3)."""
    a, b, c, d = corners[:-1, :-1], corners[1:, :-1], corners[1:, 1:], corners[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def box(low, high, parts=(1,) * 6):
    """It faces outward. Each side is cut into its own count of parts along both its edges."""
    low, high = np.broadcast_to(low, 3), np.broadcast_to(high, 3)
    sides = []
    for (axis, end), count in zip(itertools.product(range(3), (0, 1)), parts, strict=True):
        u, v = np.meshgrid(*[np.linspace(0, 1, count + 1)] * 2, indexing="ij" if end else "xy")
        unit = np.roll(np.stack([np.full_like(u, end), u, v], axis=-1), axis, axis=-1)
        sides.append(quads(low * (1 - unit) + high * unit))
    return np.concatenate(sides)


def revolved(profile, around):
    """A profile of radii and heights, turned about z."""
    angles = 2 * np.pi * (np.arange(around + 1) % around) / around
    r, z = np.transpose(profile)[..., None]
    return quads(np.stack(np.broadcast_arrays(r * np.cos(angles), r * np.sin(angles), z), axis=-1))


def sphere(radius, rings):
    angles = np.linspace(0, np.pi, rings + 1)
    return revolved(radius * np.stack([np.sin(angles).round(15), np.cos(angles)], 1), 2 * rings)


def volume_of(triangles):
    return abs(np.linalg.det(triangles).sum()) / 6


def shuffled(triangles, rng):
    """In another order, and with half of them facing the other way."""
    flipped = np.where(rng.random((len(triangles), 1, 1)) < 0.5, triangles[:, ::-1], triangles)
    return rng.permutation(flipped)


def binary_stl(triangles, header=b"solid, says the header"):
    rows = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    rows["corners"] = triangles
    return header.ljust(80) + struct.pack("<I", len(rows)) + rows.tobytes()


def text_stl(triangles):
    facet = "facet normal 0 0 0\n outer loop\n" + "  vertex {:e} {:e} {:e}\n" * 3
    rows = "".join(facet.format(*t.flat) + " endloop\nendfacet\n" for t in triangles)
    return f"solid part\n{rows}endsolid part\n".encode()


def indexed(triangles):
    vertices, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    return vertices, corners.reshape(-1, 3)


def obj(triangles):
    vertices, corners = indexed(triangles)
    rows = ["mtllib absent.mtl", *("v {} {} {}".format(*vertex) for vertex in vertices)]
    return "\n".join(rows + ["f {} {} {}".format(*row) for row in corners + 1]).encode()


def ply(triangles, form="ascii"):
    vertices, corners = indexed(triangles)
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(vertices)}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {len(corners)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    if form == "ascii":
        rows = ["{} {} {}\n".format(*vertex) for vertex in vertices]
        return "".join([header, *rows, *("3 {} {} {}\n".format(*row) for row in corners)]).encode()
    faces = b"".join(struct.pack("<B3i", 3, *row) for row in corners)
    return header.encode() + vertices.astype("<f4").tobytes() + faces


def saved(content, name="part.stl"):
    """The shape of a file with these bytes, or of a binary STL with these triangles."""
    Path(name).write_bytes(content if isinstance(content, bytes) else binary_stl(content))
    return {"mesh": {"file": name}}
