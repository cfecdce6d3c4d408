#pragma once

// A program's arrays in a result, and a result's arrays for a program.

#include "io/hdf5/hdf5.hpp"
#include "solver/backend/shared_array.hpp"

namespace poisson3d::io {

/// Returns the name of its dataset.
std::string write_given_array(const hdf5::Group& root, const SharedArray& array);
/// Whether that is such a name, and the file holds it.
bool holds_given_array(const hdf5::Group& root, const std::string& dataset);

/// All of it, on the host, in the narrowest of our types that holds it.
SharedArray read_whole(const hdf5::Array& array);

}  // namespace poisson3d::io
