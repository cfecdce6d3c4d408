#pragma once

// For arrays that a program gives beside a config. Both throw an `InputError` for a wrong shape.

#include "io/config/given_array.hpp"
#include "io/hdf5/hdf5.hpp"
#include "solver/model/values.hpp"

namespace poisson3d::io {

class Keys;

struct ArrayUse {
  bool needs_labels = false;    ///< Whether integers need `values`.
  bool lies_on_a_wall = false;  ///< It may then have any of the grid's flat axes, or none.
};

/// The array that a section names, on the nodes or the cells of a grid.
Dataset read_array_on(const Keys& section, const Grid& grid, ArrayUse use = {});

/// On the nodes or the cells, as its shape says.
Dataset dataset_of(std::shared_ptr<const GivenArray> given, const Grid& grid,
                   const std::string& place);

void require_table_of_charges(const std::string& name, const hdf5::Shape& shape,
                              const std::string& place);

}  // namespace poisson3d::io
