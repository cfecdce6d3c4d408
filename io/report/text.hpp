#pragma once

// Reports for people.

#include "io/config/config.hpp"
#include "io/report/table.hpp"
#include "io/study/study.hpp"
#include "solver/plan.hpp"

namespace poisson3d::io {

std::string summary_text(const Summary& summary);
/// How far a search has come.
std::string bar_text(const Verdict& verdict);
std::string study_text(const Study& study);
std::string plan_text(const Config& config, const Plan& plan, bool is_gpu);
std::string point_values_text(const Vec3& point, const PointValues& values);

/// One line that starts with a label, in step with those of `summary_text`.
std::string labelled(const std::string& label, const std::string& text);

}  // namespace poisson3d::io
