#include "app/earlier_files.hpp"
#include "app/grid_run.hpp"

namespace poisson3d::app {

int run(const JobOptions& options) {
  const Stopwatch clock;
  // A launcher also signals the ranks when one of them has failed, so they end without a word.
  const char* const json = options.json ? "{\"status\":\"interrupted\"}\n" : "";
  catch_signals_during_set_up(options.team->size() == 1 ? json : nullptr);
  const io::Config config = start_job(options, "run");
  if (config.accuracy) return run_search(options, config, clock);
  Machine machine = accept_run(options, config, io::Trial::write);
  accept_earlier_files(options, config);
  GridRun run(options, config, std::move(machine), clock);
  run.solve(options.resume.has_value());
  return run.conclude();
}

}  // namespace poisson3d::app
