"""Times `effective` on smooth random pores, and prints its table.

Usage: images.py PROGRAM BACKEND [SIDE]...
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

PROGRAM, BACKEND, *SIDES = sys.argv[1:]
POROSITY = 0.3
WIDTH = 3  # Of the Gaussian that smooths the noise, in voxels.
TARGETS = {256: 0.8, 512: 1.7}


def pores(side):
    if BACKEND == "cuda":
        import cupy as arrays
        from cupyx.scipy import ndimage
    else:
        from scipy import ndimage

        arrays = np
    noise = arrays.random.default_rng(1).standard_normal((side,) * 3, dtype=np.float32)
    smooth = ndimage.gaussian_filter(noise, WIDTH)
    image = smooth < arrays.quantile(smooth[::4, ::4, ::4], POROSITY)
    if BACKEND == "cuda":
        image = image.get()
        del noise, smooth
        arrays.get_default_memory_pool().free_all_blocks()
    return image.view(np.uint8)


def timed(*words, text=None):
    """The better of two runs' seconds, and what it printed."""
    command = [PROGRAM, *words, "--backend", BACKEND, "--json", "--quiet"]
    runs = []
    for _ in range(2):
        start = time.perf_counter()
        done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True)
        runs.append((time.perf_counter() - start, json.loads(done.stdout)))
    return min(runs, key=lambda run: run[0])


def by_taufactor(image):
    """Its solve alone, with its default stop. Its first axis is our z."""
    try:
        import taufactor
        import torch
    except ImportError:
        return "not installed"
    torch.ones(1, device=BACKEND)
    start = time.perf_counter()
    solver = taufactor.Solver(image, device=torch.device(BACKEND))
    solver.solve(verbose=False)
    text = f"{time.perf_counter() - start:.2f}; tortuosity {float(np.ravel(solver.tau)[0]):.3f}"
    del solver
    torch.cuda.empty_cache()
    return text


def judged(value, target):
    return f"{value:.2f} (target {target}{'' if value <= target else ', MISSED'})"


def main():
    print(f"\n### Images, on {BACKEND}\n")
    peer = "TauFactor, seconds" if BACKEND == "cuda" else "Times a point charge's solve"
    print(f"| Voxels | Seconds | {peer} | Tortuosity; on cells |\n| --- | --- | --- | --- |")
    for side in map(int, SIDES or ([256, 512, 1024] if BACKEND == "cuda" else [256])):
        image = pores(side)
        np.save("pores.npy", image)
        seconds, found = timed("effective", "pores.npy", "--axis", "z")
        if found["status"] == "error":
            print(f"| {side}^3 | MISSED: {found['message']} | | |")
            continue
        own = f"{seconds:.2f}"
        if BACKEND == "cpu":
            charge = {"grid": {"nodes": side + 1}, "sources": {"charge": 1, "at": side / 2}}
            config = {**charge, "solver": {"method": "multigrid"}, "output": {"volume": []}}
            baseline = timed("run", "-", text=json.dumps(config))[1]["seconds"]["solve"]
            peer = judged(seconds / baseline, 15)
        else:
            own = judged(seconds, TARGETS[side]) if side in TARGETS else own
            peer = by_taufactor(image) if side <= 512 else ""
        along = found["axes"]["z"]
        figures = f"{along['tortuosity']:.3f}; {along['tortuosity_cells']:.3f}"
        print(f"| {side}^3 | {own} | {peer} | {figures} |", flush=True)


PROGRAM = os.path.abspath(PROGRAM)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
