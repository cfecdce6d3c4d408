#pragma once

// For arrays that a program gives beside a config. Both throw an `InputError` for a wrong shape.

#include "io/config/given_array.hpp"
#include "io/hdf5/hdf5.hpp"
#include "solver/model/values.hpp"

namespace poisson3d::io {

/// On the nodes or the cells, as its shape says.
Dataset dataset_of(std::shared_ptr<const GivenArray> given, const Grid& grid,
                   const std::string& place);

void require_table_of_charges(const std::string& name, const hdf5::Shape& shape,
                              const std::string& place);

}  // namespace poisson3d::io
