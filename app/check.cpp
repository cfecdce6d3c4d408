#include "app/job.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/text.hpp"

namespace poisson3d::app {

int check(const JobOptions& options) {
  const io::Config config = start_job(options, "check");
  const Machine machine = accept_run(options, config, io::Trial::none);
  const bool is_gpu = machine.backend->is_gpu();
  std::vector<std::string> warnings;
  io::add_warnings(warnings, config.warnings);
  io::add_warnings(warnings, validate(config.problem, config.settings));
  io::console::print(options.json ? io::plan_json(config, machine.plan, is_gpu, warnings)
                                  : io::plan_text(config, machine.plan, is_gpu));
  return exit_code::done;
}

}  // namespace poisson3d::app
