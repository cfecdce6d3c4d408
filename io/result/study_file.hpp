#pragma once

#include "io/hdf5/hdf5.hpp"
#include "io/study/verdict.hpp"

namespace poisson3d::io {

void write_study(const std::filesystem::path& path, const Study& study,
                 const std::string& resolved_config);
Study read_study(const hdf5::Group& root);

/// The groups `accuracy` and `quantities` of a result.
void write_verdict(const hdf5::Group& root, const Verdict& verdict);
Verdict read_verdict(const hdf5::Group& root, const Grid& finest);

}  // namespace poisson3d::io
