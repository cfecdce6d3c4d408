#pragma once

#include <nanobind/nanobind.h>

namespace poisson3d::python {

/// Adds the class `Array`, which stands for a `SharedArray`.
void bind_arrays(nanobind::module_& module);

}  // namespace poisson3d::python
