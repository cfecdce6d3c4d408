#!/usr/bin/env bash
# Builds a wheel for the `python3` on the path, and copies the libraries that it needs into it.
# POISSON3D_WHEEL_BUILD may name a build folder whose objects it is to share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$PWD/build-wheel

python3 -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet auditwheel patchelf scikit-build-core nanobind

# Under a name of its own, so that it never stands in for another package's OpenBLAS.
openblas=libopenblas-poisson3d.so
cp "$(g++ -print-file-name=libopenblas.so.0)" "$work/$openblas"
patchelf --set-soname $openblas "$work/$openblas"

rm -rf "$work/unrepaired"
pip wheel . --no-deps --no-build-isolation --wheel-dir "$work/unrepaired" \
  -Cbuild-dir="${POISSON3D_WHEEL_BUILD:-$work}" \
  -Ccmake.define.POISSON3D_MPI=OFF -Ccmake.define.POISSON3D_OPENBLAS=$openblas \
  -Ccmake.define.POISSON3D_BUNDLED_OPENBLAS="$work/$openblas"
auditwheel repair --wheel-dir dist "$work"/unrepaired/*.whl
