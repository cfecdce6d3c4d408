"""Times whole commands, and prints their tables.

Usage: commands.py PROGRAM BACKEND [WORD]...   Only the jobs whose titles hold a word are run.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import yaml

PROGRAM, BACKEND, *CHOSEN = sys.argv[1:]
PROGRAM = Path(PROGRAM).resolve()
RACES = Path(__file__).resolve().parent / "races"
REPEATS = int(os.environ.get("POISSON3D_BENCH_REPEATS", "3"))
CHARGE = [{"charge": 1, "at": 0.5}]
PLATES = {"all": "insulating", "z_min": 0, "z_max": 1}


def cube(nodes, **contents):
    return {"grid": {"nodes": nodes, "size": 1}, **contents}


def spheres(count, radius):
    """At random places in the unit cube, and apart from each other and from the walls."""
    random = np.random.default_rng(1)
    centres = []
    while len(centres) < count:
        centre = random.uniform(1.2 * radius, 1 - 1.2 * radius, 3)
        if all(np.linalg.norm(centre - other) > 2.2 * radius for other in centres):
            centres.append(centre)
    return [{"sphere": {"center": centre.tolist(), "radius": radius}} for centre in centres]


def stored(values):
    with h5py.File("input.h5", "w") as file:
        file["values"] = values
    return {"file": "input.h5", "dataset": "values"}


def density(nodes):
    gaussian = "exp(-((x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2) / 0.02)"
    return cube(nodes, sources=[{"density": gaussian}])


def permittivity(nodes):
    return cube(nodes, permittivity="2 + sin(6*x)*cos(5*y)*z", sources=CHARGE)


def mixed_spheres(nodes):
    shapes = spheres(100, 0.07)
    return cube(
        nodes,
        materials=[{"permittivity": 2 + i % 7, **shape} for i, shape in enumerate(shapes[:50])],
        electrodes=[{"potential": 2 + i % 7, **shape} for i, shape in enumerate(shapes[50:])],
    )


def voxels(nodes):
    """Smooth pores, which fill three tenths of the image."""
    along = np.arange(nodes - 1, dtype=np.float32) * 40 / (nodes - 1)
    x, y, z = along, along[:, None], along[:, None, None]
    waves = np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x)
    image = stored((waves > 0.62).astype(np.uint8))
    values = {**image, "centering": "cells", "values": {0: 1, 1: 10}}
    return cube(nodes, permittivity=values, boundary=PLATES)


def charges(nodes, count):
    table = np.random.default_rng(1).random((count, 4))
    table[:, 3] -= 0.4
    return cube(nodes, sources=[{"charges": stored(table)}])


def floating_spheres(nodes):
    electrodes = [{"charge": 0, **shape} for shape in spheres(50, 0.07)]
    return cube(nodes, electrodes=electrodes, boundary=PLATES)


def capacitance(nodes):
    electrodes = [{"potential": 1, **shape} for shape in spheres(50, 0.07)]
    return cube(nodes, electrodes=electrodes, output={"capacitance": True})


def race(name):
    return {"accuracy": 1e-4, **yaml.safe_load((RACES / f"{name}.yaml").read_text())}


def run(config, repeats=REPEATS):
    """The seconds of the fastest run, and the parts of them that it reports."""
    config = {**config, "output": {"volume": [], **config.get("output", {})}}
    Path("job.yaml").write_text(yaml.safe_dump(config))
    words = [PROGRAM, "run", "job.yaml", "--backend", BACKEND, "--quiet", "--json"]
    runs = []
    for _ in range(repeats):
        Path("job.h5").unlink(missing_ok=True)
        start = time.perf_counter()
        printed = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
        runs.append((time.perf_counter() - start, json.loads(printed)["seconds"]))
    return min(runs, key=lambda timed: timed[0])


def row(*cells):
    print("| " + " | ".join(f"{c:.2f}" if isinstance(c, float) else c for c in cells) + " |")


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def at_most(value, target):
    return f"{value:.2f} (target {target}{'' if value <= target else ', MISSED'})"


def is_chosen(title):
    return not CHOSEN or any(word in title for word in CHOSEN)


def whole_commands():
    tiny = run(cube(9, sources=CHARGE, solver={"method": "multigrid"}), 3)[0]
    heading(f"Whole commands, less a tiny job's {tiny:.2f} s", "Job", "Seconds", "Of them solving")
    jobs = [
        ("513^3, a Gaussian `density`", lambda: density(513), 0.4),
        ("513^3, a `permittivity` expression", lambda: permittivity(513), 0.6),
        ("513^3, 100 spheres, half of them electrodes", lambda: mixed_spheres(513), 0.7),
        ("512^3 voxels of one byte", lambda: voxels(513), 0.8),
        ("257^3, ten million charges", lambda: charges(257, 10**7), 0.6),
        ("257^3, 50 floating spheres", lambda: floating_spheres(257), 0.3),
        ("257^3, the capacitance matrix of 50 spheres", lambda: capacitance(257), 0.9),
    ]
    for name in ("cube", "spheres", "coated", "crossing"):
        jobs.append((f"`accuracy: 1e-4`, {name}", lambda name=name: race(name), 1))
    for title, make_config, target in jobs:
        if is_chosen(title):
            seconds, parts = run(make_config())
            row(title, at_most(seconds - tiny, target), parts["solve"])


def first_solve():
    seconds = run(cube(513, sources=CHARGE, solver={"stop": "residual"}))[1]["solve"]
    heading("A process's first solve", "Job", "ms")
    row("513^3, `auto` on a charge, to a residual of 1e-8", at_most(1e3 * seconds, 45))


def writing():
    plate = {
        "name": "plate",
        "potential": 1,
        "box": {"min": [0.25, 0.25, 0.5], "max": [0.75, 0.75, 0.5]},
    }
    config = cube(513, electrodes=[plate])
    bare = run({**config, "output": {"capacitance": True}})[0]
    output = {"volume": ["potential", "field"], "unit_potentials": ["plate"]}
    seconds = run({**config, "output": output})[0] - bare
    mebibytes = Path("job.h5").stat().st_size >> 20
    Path("job.h5").unlink()
    plain = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        words = f"dd if=/dev/zero of=plain bs=1M count={mebibytes} conv=fsync status=none"
        subprocess.run(words.split(), check=True)
        plain.append(time.perf_counter() - start)
        Path("plain").unlink()
    heading("Writing volumes at 513^3", "MiB", "Seconds", "`dd`, seconds", "Times `dd`")
    row(str(mebibytes), seconds, min(plain), at_most(seconds / min(plain), 1.3))


def set_up_on_the_cpu():
    heading("Set-up at 257^3", "Job", "Set-up, seconds", "Solve, seconds", "Set-up over solve")
    for title, make_config in [
        ("A Gaussian `density`", density),
        ("A `permittivity` expression", permittivity),
        ("Voxels of one byte", voxels),
        ("A charge for every second node", lambda nodes: charges(nodes, nodes**3 // 2)),
    ]:
        if is_chosen(title):
            parts = run(make_config(257))[1]
            row(
                title, parts["setup"], parts["solve"], at_most(parts["setup"] / parts["solve"], 0.5)
            )


def mesh_set_up():
    sys.path.append(str(RACES.parents[1] / "app"))
    import meshes

    heading("Set-up of a sphere's STL at 257^3", "Triangles", "As", "Seconds")
    for rings, key, entry in [
        (160, "electrodes", "potential"),
        (500, "electrodes", "potential"),
        (1000, "electrodes", "potential"),
        (500, "sources", "density"),
        (500, "materials", "permittivity"),
        (500, "sources", "surface_density"),
    ]:
        shape = {**meshes.saved(meshes.sphere(0.35, rings)), "translate": 0.5}
        config = cube(257, boundary=PLATES, **{key: [{entry: 4, **shape}]})
        seconds = run(config, 2)[1]["setup"]
        row(f"{4 * rings**2:,}", f"`{entry}`", at_most(seconds, 3) if rings == 500 else seconds)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    if BACKEND == "cpu":
        set_up_on_the_cpu()
        if is_chosen("STL"):
            mesh_set_up()
    else:
        whole_commands()
        if is_chosen("First"):
            first_solve()
        if is_chosen("Writing"):
            writing()
