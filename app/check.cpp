#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"

namespace poisson3d::app {

int check(const JobOptions& options) {
  const io::Config config = start_job(options);
  const Plan plan = accept_run(options, config, io::Trial::none).plan;
  std::vector<std::string> warnings;
  add_warnings(warnings, config.warnings);
  add_warnings(warnings, validate(config.problem, config.settings));
  io::console::print(options.json ? io::plan_json(config, plan, warnings)
                                  : io::plan_text(config, plan));
  return exit_code::done;
}

}  // namespace poisson3d::app
