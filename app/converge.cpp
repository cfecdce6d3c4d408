#include <fmt/format.h>

#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/levels.hpp"
#include "io/report/text.hpp"
#include "io/result/draft.hpp"
#include "io/result/study_file.hpp"

namespace poisson3d::app {
namespace {

constexpr double order_margin = 0.1;

int judge(const io::Study& study, std::optional<double> expected, bool speaks) {
  if (study.status != Status::converged) return exit_code::not_converged;
  const std::optional<double> order = study.order();
  if (!expected || (order ? std::fabs(*order - *expected) <= order_margin : study.is_settled()))
    return exit_code::done;
  if (!speaks) return exit_code::order_missed;
  io::console::error(
      Error("--expect-order",
            order ? fmt::format("the observed order is {:.2f}, not {:g}", *order, *expected)
                  : "no order can be observed",
            "the coarsest level may be too coarse; edges and point charges lower the order"));
  return exit_code::order_missed;
}

}  // namespace

int converge(const JobOptions& options, const StudyOptions& study_options) {
  const io::Config config =
      start_job(options, fmt::format("converge --levels {}", study_options.levels));
  if (options.output && config.output.is_kept)
    io::require_writable(config.output.file, config.inputs, "-o");
  const io::Study study = io::solve_levels(config, study_options.levels, request_of(options));
  if (options.output && config.output.is_kept)
    io::write_study(config.output.file, study, config.resolved);
  if (options.json || !options.quiet)
    io::console::print(options.json ? io::study_json(study) : io::study_text(study));
  return judge(study, study_options.expected_order, options.team->is_root());
}

}  // namespace poisson3d::app
