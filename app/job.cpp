#include "app/job.hpp"

#include "app/agreement.hpp"
#include "io/config/text.hpp"
#include "io/report/console.hpp"
#include "io/result/disk_space.hpp"
#include "io/result/writer.hpp"
#include "io/result/xdmf.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"

namespace poisson3d::app {
namespace {

constexpr const char* stdin_name = "stdin";

/// A launcher gives it to the first rank alone.
std::string standard_input(Team& team) {
  const std::string text = team.is_root() ? io::read_config_bytes(stdin, stdin_name) : "";
  std::vector<char> bytes(text.begin(), text.end());
  team.join(bytes, true);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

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
  io::Config config = options.config == "-"
                          ? io::parse_config(standard_input(*options.team), stdin_name, settings)
                          : io::load_config(options.config, settings);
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
  Machine machine =
      Machine::choose(request_of(options), config.problem, config.settings, config.workload());
  io::note_machine(machine);
  if (config.output.is_kept) io::require_disk_space(config, machine.plan.settings.method);
  return machine;
}

}  // namespace poisson3d::app
