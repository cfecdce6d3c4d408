"""Writes tilted_cube.stl in the working directory: a cube whose long diagonal is the z axis."""

import itertools
import math
from pathlib import Path

SIDE = 10


def corner(*along_edges: int) -> str:
    """The three edges from the lowest corner rise alike, a third of a turn apart."""
    angles = [2 * math.pi * edge / 3 for edge in along_edges]
    x = math.sqrt(2 / 3) * sum(map(math.cos, angles))
    y = math.sqrt(2 / 3) * sum(map(math.sin, angles))
    z = math.sqrt(1 / 3) * len(along_edges)
    return " ".join(f"{round(SIDE * place, 6) + 0.0:.6f}" for place in (x, y, z))


lines = ["solid cube"]
for first, second, third in itertools.permutations(range(3)):
    for start in ((), (third,)):
        triangle = [corner(*start), corner(*start, first), corner(*start, first, second)]
        if ((second - first) % 3 == 1) != bool(start):
            triangle.reverse()
        vertices = [f"    vertex {vertex}" for vertex in triangle]
        lines += ["facet normal 0 0 0", "  outer loop", *vertices, "  endloop", "endfacet"]
Path("tilted_cube.stl").write_text("\n".join([*lines, "endsolid cube", ""]))
