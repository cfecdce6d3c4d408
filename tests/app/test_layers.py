"""Includes point one way."""

import re

from conftest import ROOT

# Each layer may include itself and those before it.
LAYERS = [
    "solver/core/",
    "solver/kernels/",
    "solver/backend/",
    "solver/geometry/",
    "solver/model/",
    "solver/sampling/",
    "solver/spacing/",
    "solver/surfaces/",
    "solver/system/",
    "solver/assembly/",
    "solver/diagnosis/",
    "solver/methods/",
    "solver/analysis/",
    "solver/",
    ("io/text.", "io/encoding.", "io/file_version."),
    ("io/hdf5/", "io/images/"),
    "io/config/",
    "io/study/",
    "io/result/",
    "io/report/",
    "io/plot/",
    "library/",
    "app/",
    "python/",
]
# Each of these outside headers stays within one folder.
CONFINED = {
    "thrust/|cub/|cuda|cublas": "solver/backend/cuda/",
    "mpi": "solver/backend/mpi/",
    "cblas": "solver/backend/cpu/",
    "hdf5": "io/hdf5/",
    "yaml-cpp/(?!binary)|muParser": "io/config/",
    "tiffio": "io/images/",
    "CLI/": "app/",
    "nanobind/": "python/",
    "iostream": "io/report/",
}


def layer(path):
    return next(index for index, prefix in enumerate(LAYERS) if path.startswith(prefix))


def includes():
    for folder in ("solver", "io", "library", "app", "python"):
        for path in (ROOT / folder).rglob("*.[ch]*"):
            for mark, name in re.findall(r'#include (["<])(.*)[">]', path.read_text()):
                yield str(path.relative_to(ROOT)), name, mark == '"'


def test_includes_point_one_way():
    ours = [(path, name) for path, name, is_ours in includes() if is_ours and "/" in name]
    assert len(ours) > 200
    assert [(path, name) for path, name in ours if layer(name) > layer(path)] == []
    # Methods work on a system alone, whatever it was assembled from.
    assert not [n for path, n in ours if "/methods/" in path and re.search("assembly|sampling", n)]
    keyholders = {path for path, name in ours if name == "solver/backend/access.hpp"}
    assert all(path.startswith("solver/backend/") for path in keyholders)


def test_outside_libraries_stay_in_their_folders():
    for path, name, is_ours in includes():
        for pattern, folder in CONFINED.items():
            assert is_ours or not re.match(pattern, name) or path.startswith(folder), (path, name)
