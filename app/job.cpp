#include "app/job.hpp"

#include <algorithm>

#include "app/agreement.hpp"
#include "io/report/console.hpp"
#include "io/result/disk_space.hpp"
#include "io/result/writer.hpp"
#include "io/result/xdmf.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"

namespace poisson3d::app {

io::Config start_job(const JobOptions& options, const std::string& command) {
  require_agreement(*options.team, {}, "its command",
                    command + (options.resume ? " --resume" : ""));
  io::console::set_quiet(options.quiet);
  io::show_set_up_progress();
  if (options.threads) set_thread_count(*options.threads);
  std::vector<std::string> settings = options.settings;
  if (options.output && options.output->empty())
    throw InputError("-o", "the file name is empty", "name a file");
  if (options.output) settings.push_back("output.file=" + io::yaml_text(*options.output));
  if (options.accuracy) settings.push_back("accuracy=" + io::yaml_text(*options.accuracy));
  io::Config config = io::load_config(options.config, settings);
  if (options.output) {
    config.output.file = *options.output;
    config.output.file_place = "-o";
  }
  require_same_config(*options.team, options.config, config);
  config.output.is_kept = options.team->is_root();
  return config;
}

MachineRequest request_of(const JobOptions& options) {
  if (options.backend == "cpu" && options.device)
    throw InputError("--device", "this picks a GPU, but --backend is cpu", "drop one of the two");
  return {options.backend, options.device, options.team};
}

Machine choose_machine(const JobOptions& options, const Problem& problem, const Settings& settings,
                       const Workload& workload) {
  Machine machine = Machine::choose(request_of(options), problem, settings, workload);
  if (!machine.why_cpu.empty()) io::console::note("using the CPU, since " + machine.why_cpu);
  return machine;
}

void require_writable_output(const io::Config& config, io::Trial trial) {
  const io::Output& output = config.output;
  for (const std::filesystem::path& path : {output.file, io::checkpoint_path(output.file)}) {
    if (output.is_kept) io::require_writable(path, config.inputs, output.file_place, trial);
  }
  if (output.is_kept && io::needs_xdmf(config))
    io::require_writable(io::xdmf_path(output.file), config.inputs, output.file_place, trial);
}

Machine accept_run(const JobOptions& options, const io::Config& config, io::Trial trial) {
  require_writable_output(config, trial);
  Machine machine = choose_machine(options, config.problem, config.settings, config.workload());
  if (config.output.is_kept) io::require_disk_space(config, machine.plan.settings.method);
  return machine;
}

void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more,
                  bool prints) {
  for (const std::string& warning : more) {
    if (std::ranges::find(all, warning) != all.end()) continue;
    if (prints) io::console::warn(warning);
    all.push_back(warning);
  }
}

}  // namespace poisson3d::app
