"""Holds the error bars of turned shapes, surfaces and media to closed forms, and prints a table.

Usage: device_bars.py PROGRAM BACKEND [SEEDS [KIND]...]
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import special

sys.path.append(str(Path(__file__).resolve().parents[1] / "app"))
from closed_forms import torus_capacitance  # noqa: E402

PROGRAM, BACKEND, *CHOICE = sys.argv[1:]
PROGRAM = os.path.abspath(PROGRAM)
PI = math.pi
CHARGE = "conductors.core.charge"


def anywhere(rng):
    turn = {"axis": rng.normal(size=3).tolist(), "degrees": rng.uniform(0, 360)}
    return {"rotate": turn, "translate": rng.uniform(-0.05, 0.05, 3).tolist()}


def alone(shape, rng):
    return {
        "grid": {"size": 2, "origin": -1},
        "boundary": "free_space",
        "electrodes": [{"name": "core", "potential": 1, **shape, **anywhere(rng)}],
    }


def flat(size, origin=0):
    return {"size": size, "origin": origin, "coordinates": {"z": [0]}}


def ellipsoid(rng):
    radii = rng.uniform(0.25, 0.8, 3)
    shape = {"ellipsoid": {"center": 0, "radii": radii.tolist()}}
    return alone(shape, rng), {CHARGE: 4 * PI / special.elliprf(*radii**2)}


def torus(rng):
    radius, tube = rng.uniform(0.45, 0.6), rng.uniform(0.12, 0.3)
    true = torus_capacitance(radius, tube)
    return alone({"torus": {"center": 0, "radius": radius, "tube": tube}}, rng), {CHARGE: true}


def turned_cube(rng):
    """This and the plate's capacitance are from Read, J. Comput. Phys. 133 (1997) 1."""
    half = rng.uniform(0.3, 0.5)
    return alone({"box": {"min": -half, "max": half}}, rng), {CHARGE: 8 * PI * half * 0.660678}


def turned_plate(rng):
    half = rng.uniform(0.4, 0.6)
    shape = {"box": {"min": [-half, -half, 0], "max": [half, half, 0]}}
    return alone(shape, rng), {CHARGE: 8 * PI * half * 0.3667874}


def charged_ball(rng):
    radius, permittivity = rng.uniform(0.4, 0.8), rng.uniform(1, 10)
    ball = {"sphere": {"center": rng.uniform(-0.1, 0.1, 3).tolist(), "radius": radius}}
    config = {
        "grid": {"size": 2, "origin": -1},
        "boundary": "free_space",
        "materials": [{"permittivity": permittivity, **ball}],
        "sources": [{"surface_density": 1, **ball}],
        "output": {"probes": {"p": [0.1, 0, 0]}},
    }
    return config, {"probes.p.potential": radius, "energy": 2 * PI * radius**3}


def probe_on_a_charged_pipe(rng):
    radius, shield = rng.uniform(0.3, 0.7), rng.uniform(0.85, 0.95)
    angle = rng.uniform(0, 2 * PI)
    pipe = {"sphere": {"center": 0, "radius": radius}}
    config = {
        "grid": flat([2, 2, 1], [-1, -1, 0]),
        "materials": [{"permittivity": rng.choice([1, rng.uniform(0.1, 12)]), **pipe}],
        "electrodes": [{"potential": 0, "outside": {"sphere": {"center": 0, "radius": shield}}}],
        "sources": [{"surface_density": 1, **pipe}],
        "output": {"probes": {"p": [radius * math.cos(angle), radius * math.sin(angle), 0]}},
    }
    potential = radius * math.log(shield / radius)
    return config, {"probes.p.potential": potential, "energy": PI * radius * potential}


def anisotropic_strips(rng):
    """Stretching the substrate makes it isotropic, and leaves its surface alone."""
    inner, outer, shift = rng.uniform(0.15, 0.3), rng.uniform(0.6, 0.8), rng.uniform(-0.1, 0.1)
    along, across = rng.uniform(1, 12, 2)

    def strip(low, high):
        return {"box": {"min": [low + shift, shift, -1], "max": [high + shift, shift, 1]}}

    config = {
        "grid": flat([2, 2, 1], [-1, -1, 0]),
        "boundary": {"x": "free_space", "y": "free_space"},
        "materials": [
            {"permittivity": [along, across, 1], "box": {"min": -1, "max": [1, shift, 1]}}
        ],
        "electrodes": [
            {"name": "core", "potential": 1, **strip(inner, outer)},
            {"potential": 0, **strip(-outer, -inner)},
        ],
    }
    parameter = (inner / outer) ** 2
    in_vacuum = special.ellipk(1 - parameter) / special.ellipk(parameter)
    return config, {CHARGE: (1 + math.sqrt(along * across)) / 2 * in_vacuum}


def pixel(rng):
    """The weighting potential of a rectangle in the floor of a grounded unit cube."""
    low, high = [*rng.uniform(0.2, 0.4, 2), 0], [*rng.uniform(0.6, 0.8, 2), 0]
    at = [*rng.uniform(0.2, 0.8, 2), rng.uniform(0.1, 0.5)]
    m = PI * np.arange(1, 120)
    x, y = ((np.cos(m * low[a]) - np.cos(m * high[a])) / m * np.sin(m * at[a]) for a in (0, 1))
    k = np.hypot.outer(m, m)
    fall = np.exp(-k * at[2]) * np.expm1(-2 * k * (1 - at[2])) / np.expm1(-2 * k)
    config = {
        "grid": {"size": 1},
        "electrodes": [{"potential": 1, "box": {"min": low, "max": high}}],
        "output": {"probes": {"p": at}},
    }
    return config, {"probes.p.potential": 4 * x @ fall @ y}


def split_pipe(rng):
    """Its halves are at 1 and at 0, and are sheets with so many facets that they count as round."""
    turn, radius = rng.uniform(0, PI), rng.uniform(0.6, 0.9)
    at = radius * rng.uniform(0.1, 0.7) * np.exp(1j * rng.uniform(0, 2 * PI))
    electrodes = []
    for half in (0, 1):
        rim = radius * np.exp(1j * (turn + PI * (half + np.linspace(0, 1, 1001))))
        rows = [f"v {p.real} {p.imag} {z}" for p in rim for z in (-1, 1)]
        rows += [f"f {i} {i + 1} {i + 3} {i + 2}" for i in range(1, 2000, 2)]
        Path(f"{half}.obj").write_text("\n".join(rows))
        electrodes.append({"potential": 1 - half, "mesh": {"file": f"{half}.obj"}})
    config = {
        "grid": flat([2, 2, 1], [-1, -1, 0]),
        "electrodes": electrodes,
        "output": {"probes": {"p": [at.real, at.imag, 0]}},
    }
    seen = at * np.exp(-1j * turn) / radius
    return config, {"probes.p.potential": 0.5 + np.angle((1 + seen) / (1 - seen)) / PI}


def bend_in_a_zero(rng):
    """A quarter of a ring conducts from one wall to the next."""
    inner = rng.uniform(0.2, 0.6)
    outer = inner + rng.uniform(0.05, 0.35)
    discs = [{"sphere": {"center": 0, "radius": radius}} for radius in (outer, inner)]
    config = {
        "grid": flat(1),
        "permittivity": 0,
        "materials": [{"permittivity": 1, "difference": discs}],
        "boundary": {"all": "insulating", "x_min": 1, "y_min": 0},
    }
    return config, {"conductors.x_min.charge": 2 / PI * math.log(outer / inner)}


def charged_rod_of_a_zero(rng):
    radius, place = rng.uniform(0.2, 0.5), rng.uniform(0.4, 0.8, 2)
    rod = {"sphere": {"center": 0, "radius": radius}}
    config = {
        "grid": flat([2, 2, 1], [-1, -1, 0]),
        "boundary": f"{-radius} * log(hypot(x, y) / 2)",
        "materials": [{"permittivity": 0, **rod}],
        "sources": [{"surface_density": 1, **rod}],
        "output": {"probes": {"p": [*place, 0]}},
    }
    return config, {"probes.p.potential": -radius * math.log(math.hypot(*place) / 2)}


def rods_of_a_zero(rng):
    """A square array: Perrins, McKenzie and McPhedran, Proc. R. Soc. A 369 (1979) 207."""
    radius = rng.uniform(0.1, 0.33)
    part = PI * radius**2
    series = 1 + part - 0.305827 * part**4 / (1 - 1.402958 * part**8) - 0.013362 * part**8
    config = {
        "grid": flat(1),
        "materials": [{"permittivity": 0, "sphere": {"center": [0.5, 0.5, 0], "radius": radius}}],
        "boundary": {"all": "insulating", "x_min": 1, "x_max": 0},
    }
    return config, {"conductors.x_min.charge": 1 - 2 * part / series}


KINDS = [ellipsoid, torus, turned_cube, turned_plate, charged_ball, anisotropic_strips, pixel]
KINDS += [
    split_pipe,
    probe_on_a_charged_pipe,
    bend_in_a_zero,
    charged_rod_of_a_zero,
    rods_of_a_zero,
]


def misses(kind, seed, verb, accuracy=None):
    """Each figure's error over its bar, and whether the accuracy was met."""
    rng = np.random.default_rng(seed)
    config, figures = kind(rng)
    config["output"] = {"volume": [], "slices": {}, **config.get("output", {})}
    if accuracy:
        config |= {"accuracy": accuracy, "solver": {"max_seconds": 10}}
    else:
        config["grid"]["cells"] = int(
            rng.integers(8, 31 if "coordinates" in config["grid"] else 17)
        )
    done = subprocess.run(
        [PROGRAM, verb, "-", "--backend", BACKEND, "--json", "--quiet"],
        input=json.dumps(config),
        capture_output=True,
        text=True,
    )
    found = json.loads(done.stdout)["quantities"]
    return [
        abs(found[name]["extrapolated"] - true) / found[name]["uncertainty"]
        for name, true in figures.items()
        if found[name]["uncertainty"]
    ], done.returncode == 0


def cell(kind, seeds, *how):
    runs = [misses(kind, seed, *how) for seed in range(seeds)]
    ratios = np.concatenate([ratios for ratios, _ in runs])
    unmet = sum(not is_met for _, is_met in runs)
    text = f"{np.sum(ratios <= 1)} of {len(ratios)}; {ratios.max(initial=0):.2f}"
    return text + (f"; {unmet} unmet" if unmet else "")


def main():
    print("| Problem | `converge` | `accuracy: 1e-2` | `accuracy: 1e-3` |")
    print("| --- | --- | --- | --- |")
    for kind in KINDS:
        if CHOICE[1:] and kind.__name__ not in CHOICE[1:]:
            continue
        seeds = int(CHOICE[0]) if CHOICE else 10
        cells = [cell(kind, seeds, *how) for how in (["converge"], ["run", 1e-2], ["run", 1e-3])]
        print("|", " | ".join([kind.__name__.replace("_", " "), *cells]), "|", flush=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
