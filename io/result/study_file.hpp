#pragma once

#include "io/hdf5/hdf5.hpp"
#include "io/result/study.hpp"

namespace poisson3d::io {

void write_study(const std::filesystem::path& path, const Study& study,
                 const std::string& resolved_config);
Study read_study(const hdf5::Group& root);

}  // namespace poisson3d::io
