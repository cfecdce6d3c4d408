"""Prints the nodes a second of Jacobi sweeps with a max change, at 512^3 on the GPU.

Usage: array_peer.py jax|torch float32|float64
"""

import os
import sys
import time

NODES, SWEEPS = 512, 50


def average(padded):
    inner, low, high = slice(1, -1), slice(None, -2), slice(2, None)
    along_x = padded[inner, inner, low] + padded[inner, inner, high]
    along_y = padded[inner, low, inner] + padded[inner, high, inner]
    return (along_x + along_y + padded[low, inner, inner] + padded[high, inner, inner]) * (1 / 6)


def with_jax(precision):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", precision == "float64")

    @jax.jit
    def sweep(u):
        new = average(jnp.pad(u, 1))
        return new, jnp.abs(new - u).max()

    return sweep, jnp.ones((NODES,) * 3, precision)


def with_torch(precision):
    import torch

    @torch.compile
    def sweep(u):
        new = average(torch.nn.functional.pad(u, (1,) * 6))
        return new, (new - u).abs().max()

    return sweep, torch.ones((NODES,) * 3, dtype=getattr(torch, precision), device="cuda")


def main():
    library, precision = sys.argv[1:]
    sweep, u = (with_jax if library == "jax" else with_torch)(precision)
    float(sweep(u)[1])
    start = time.perf_counter()
    for _ in range(SWEEPS):
        u, change = sweep(u)
    float(change)
    print(NODES**3 * SWEEPS / (time.perf_counter() - start))


if __name__ == "__main__":
    main()
