"""Times the Python module, and prints its table.

Usage: module.py PROGRAM BACKEND
"""

import json
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import poisson3d

PROGRAM, BACKEND = sys.argv[1:]
PLATE = {
    "name": "plate",
    "potential": 1,
    "box": {"min": [0.25, 0.25, 0.5], "max": [0.75, 0.75, 0.5]},
}


def plate(nodes):
    return {"grid": {"nodes": nodes, "size": 1}, "electrodes": [PLATE]}


def empty_box(nodes):
    return {"grid": {"nodes": nodes, "size": 1}}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def row(case, value, target, note="", at_least=False):
    missed = value < target if at_least else value > target
    print(f"| {case} | {value:.3g} (target {target}{', MISSED' * missed}) | {note} |", flush=True)


def first_solve():
    def best(script):
        return min(
            seconds(lambda: subprocess.run([sys.executable, "-c", script])) for _ in range(5)
        )

    whole = best(f"import poisson3d; poisson3d.solve({plate(17)})")
    note = f"{best('import numpy'):.3g} s of it to start Python and import NumPy"
    row("Python's start, the import and a 17^3 solve, s", whole, 0.3, note)


def further_solve(name, config, changes):
    """`seconds.solve` is the method's own time, as in the other groups."""
    solver = poisson3d.Solver(config, backend=BACKEND, superpose=False)
    timings = []
    for number in range(1, 12 if config["grid"]["nodes"] < 200 else 5):
        change = changes(number)
        start = time.perf_counter()
        result = solver.solve(**change)
        took = time.perf_counter() - start
        alone = result.summary["seconds"]["solve"]
        timings.append((took, time.perf_counter() - start, alone))
    whole, with_figures, alone = (
        statistics.median(column) for column in zip(*timings[1:], strict=True)
    )
    case = f"A further solve at {config['grid']['nodes']}^3, {name}, over the solve alone"
    row(
        case,
        whole / alone,
        1.1,
        f"{1e3 * whole:.3g} ms; {with_figures / alone:.3g} with its summary",
    )


def sweep():
    def by_commands():
        for volts in range(100):
            setting = f"electrodes.plate.potential={volts + 1}"
            words = [PROGRAM, "run", "plate.json", "--set", setting, "--json", "--quiet"]
            subprocess.run(words, cwd=folder, stdout=subprocess.DEVNULL, check=True)

    def by_module():
        solver = poisson3d.Solver(config)
        return [solver.solve(potentials={"plate": volts + 1}).charges for volts in range(100)]

    config = {**plate(65), "sources": {"charge": 1, "at": 0.2}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plate.json").write_text(json.dumps(config))
        commands, module = seconds(by_commands), seconds(by_module)
    note = f"{module:.2f} s against {commands:.1f} s"
    row("100 voltages at 65^3, times 100 commands", commands / module, 10, note, at_least=True)


def particle_step():
    import torch

    config = {**empty_box(257), "boundary": "periodic", "neutralize": True}
    solver = poisson3d.Solver(config, backend="cuda")
    points = torch.rand((10**7, 4), dtype=torch.float64, device="cuda")
    parts = []

    def step():
        result = solver.solve(points=points)
        solved = time.perf_counter()
        result.field_at(points[:, :3])
        torch.cuda.synchronize()
        inner = result.summary["seconds"]
        parts[:] = [inner["setup"], inner["solve"], time.perf_counter() - solved]

    median = statistics.median(seconds(step) for _ in range(15))
    note = "deposit {:.1f}, solve {:.1f}, field {:.1f}".format(*(1e3 * part for part in parts))
    row("A step at 257^3 with ten million charges on the GPU, ms", 1e3 * median, 25, note)


def growth():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    def work(count):
        for number in range(count):
            points = np.full((50, 4), 0.2) if number % 20 > 9 else None
            solver.solve(potentials={"plate": number}, points=points).potential.sum()

    solver = poisson3d.Solver(plate(9), backend=BACKEND)
    work(500)
    before = resident()
    work(10_000)
    row("Growth in memory over 10,000 solves, MiB", (resident() - before) / 2**20, 0.1)


def interruption():
    config = plate(513 if BACKEND == "cpu" else 1025)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    waits = []
    for delay in (0.1, 0.3, 0.7, 1.5, 3):
        start = time.perf_counter()
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while True:
                poisson3d.solve(config, backend=BACKEND, quiet=True)
        except KeyboardInterrupt:
            waits.append(time.perf_counter() - start - delay)
    row(f"The longest wait after Ctrl-C at {config['grid']['nodes']}^3, s", max(waits), 1)


print(f"\n### From Python, on {BACKEND}\n\n| Case | Figure | |\n| --- | --- | --- |")
first_solve()
for count in (65, 129, 257):
    further_solve("a plate's potential", plate(count), lambda n: {"potentials": {"plate": n}})
    hundred = np.random.default_rng(1).uniform(0.1, 0.4, (100, 4))
    further_solve(
        "100 points", empty_box(count), lambda n, table=hundred: {"points": table + n / 99}
    )
sweep()
if BACKEND == "cuda":
    particle_step()
growth()
interruption()
