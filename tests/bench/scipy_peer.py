"""Prints the seconds of SciPy's sine-transform solve of a charge in a grounded cube."""

import sys
import time

import numpy as np
import scipy.fft


def solve(charge, threads):
    count = charge.shape[0]
    line = 4 * np.sin(np.pi * np.arange(1, count + 1) / (2 * count + 2)) ** 2
    modes = scipy.fft.dstn(charge, type=1, workers=threads)
    modes /= line[:, None, None] + (line[:, None] + line)
    return scipy.fft.idstn(modes, type=1, workers=threads, overwrite_x=True)


def main():
    nodes, threads = map(int, sys.argv[1:])
    charge = np.zeros((nodes - 2,) * 3)
    charge[(nodes // 2 - 1,) * 3] = 1
    times = []
    for _ in range(3):
        start = time.perf_counter()
        solve(charge, threads)
        times.append(time.perf_counter() - start)
    print(min(times[1:]))


if __name__ == "__main__":
    main()
