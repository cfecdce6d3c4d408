#!/usr/bin/env bash
# Installs a build, and runs the point charge with its program and with its library.
set -euo pipefail
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build" --prefix "$work/prefix"
cmake -S "$(dirname "$0")" -B "$work/user" -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build "$work/user"
cd "$work"
user/point_charge
prefix/bin/poisson3d run prefix/share/poisson3d/examples/point_charge.yaml | grep -E 'converged after 9(39|4[0-3])'

PATH=$work/prefix/bin:$PATH
source prefix/share/bash-completion/completions/poisson3d
COMP_WORDS=(poisson3d run --res) COMP_CWORD=2
_poisson3d
[[ ${COMPREPLY[*]} == --resume ]]
# The man page names every option.
for command in run check converge inspect plot effective; do poisson3d $command --help; done |
  grep -oE -- '--[a-z-]+' | sort -u | while read -r option; do
  tr -d '\\' <prefix/share/man/man1/poisson3d.1 | grep -c -- "$option" >/dev/null
done
