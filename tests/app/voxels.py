"""Images, and plain sparse solves of the two schemes on them."""

import itertools

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph, linalg


def pores(shape, porosity, seed, width=1.5):
    noise = np.random.default_rng(seed).normal(size=shape)
    smooth = ndimage.gaussian_filter(noise, width, mode="wrap")
    return (smooth < np.quantile(smooth, porosity)).astype(np.uint8)


def solve_links(first, second, conductance, count, given):
    """The potentials of a network of which some are `given`, and the power that it takes."""
    first, second, conductance = map(np.array, (first, second, conductance))
    links = sparse.coo_matrix((conductance, (first, second)), shape=(count, count)).tocsr()
    matrix = csgraph.laplacian(links + links.T).tocsr()
    u = np.zeros(count)
    u[list(given)] = list(given.values())
    piece = csgraph.connected_components(links, directed=False)[1]
    free = np.isin(piece, piece[list(given)])
    free[list(given)] = False
    if free.any():
        u[free] = linalg.spsolve(matrix[free][:, free].tocsc(), -(matrix @ u)[free])
    return u, conductance @ (u[first] - u[second]) ** 2


def on_cells(k, size=(1, 1, 1)):
    """The conductivity along the first index. `size` is in the order of the indices."""
    number = np.arange(k.size).reshape(k.shape)
    links = []
    for at in map(tuple, np.argwhere(k > 0)):
        for axis, step in enumerate(np.eye(3, dtype=int)):
            shape, above = np.prod(size) / size[axis] ** 2, tuple(at + step)
            if above[axis] < k.shape[axis] and k[above] > 0:
                links.append((number[at], number[above], 2 * shape / (1 / k[at] + 1 / k[above])))
        for wall, index in enumerate((0, len(k) - 1)):
            if at[0] == index:
                links.append((number[at], k.size + wall, 2 * k[at] * np.prod(size) / size[0] ** 2))
    power = solve_links(*zip(*links, strict=True), k.size + 2, {k.size: 1, k.size + 1: 0})[1]
    return power * (len(k) * size[0]) ** 2 / (k.size * np.prod(size))


def on_nodes(k, size=(1, 1, 1)):
    """Likewise; and each node's potential, which is the mean of its groups', or NaN."""
    padded, unknowns, groups = np.pad(k, 1), {}, {}
    for node in np.ndindex(*np.add(k.shape, 1)):
        groups[node] = ndimage.label(padded[tuple(slice(i, i + 2) for i in node)])[0]

    def unknown(cell, corner):
        node = tuple(np.add(cell, corner))
        return unknowns.setdefault((node, groups[node][tuple(1 - np.array(corner))]), len(unknowns))

    links = []
    for cell in map(tuple, np.argwhere(k > 0)):
        for corner, axis in itertools.product(np.ndindex(2, 2, 2), range(3)):
            if corner[axis] == 0:
                ends = unknown(cell, corner), unknown(cell, corner + np.eye(3, dtype=int)[axis])
                links.append((*ends, k[cell] * np.prod(size) / size[axis] ** 2 / 4))
    given = {i: 1 - node[0] / len(k) for (node, _), i in unknowns.items() if node[0] in (0, len(k))}
    u, power = solve_links(*zip(*links, strict=True), len(unknowns), given)
    sums, counts = np.zeros(np.add(k.shape, 1)), np.zeros(np.add(k.shape, 1))
    for (node, _), i in unknowns.items():
        sums[node] += u[i]
        counts[node] += 1
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    return power * (len(k) * size[0]) ** 2 / (k.size * np.prod(size)), means
