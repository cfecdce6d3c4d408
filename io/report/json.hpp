#pragma once

#include <string>

#include "io/config/config.hpp"
#include "io/report/table.hpp"
#include "io/study/study.hpp"
#include "solver/core/errors.hpp"
#include "solver/images/image.hpp"
#include "solver/plan.hpp"

namespace poisson3d::io {

std::string summary_json(const Summary& summary);
std::string effective_json(const Effective& found);
std::string error_json(const Error& error);
std::string study_json(const Study& study);
std::string plan_json(const Config& config, const Plan& plan, bool is_gpu,
                      const std::vector<std::string>& warnings);
/// An object with a list for each column, or a list of rows if the table has no heading.
std::string table_json(const Table& table);

std::string point_json(const Vec3& point, const PointValues& values);

}  // namespace poisson3d::io
