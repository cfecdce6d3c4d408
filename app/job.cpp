#include "app/job.hpp"

#include <algorithm>

#include "io/report/console.hpp"
#include "io/result/disk_space.hpp"
#include "io/result/writer.hpp"
#include "io/text.hpp"
#include "solver/backend/select.hpp"

namespace poisson3d::app {

namespace {

class UnitWatcher final : public Watcher {
 public:
  UnitWatcher(Team& team, const Settings& settings, const std::string& name,
              std::function<void()> between)
      : Watcher(team, settings, name + " at 1: "), between_(std::move(between)) {}

  void paused(const Progress& progress) override {
    Watcher::paused(progress);
    if (between_) between_();
  }

 private:
  std::function<void()> between_;
};

}  // namespace

io::Config start_job(const JobOptions& options) {
  io::console::set_quiet(options.quiet);
  if (options.threads) set_thread_count(*options.threads);
  std::vector<std::string> settings = options.settings;
  if (options.output && options.output->empty())
    throw InputError("-o", "the file name is empty", "name a file");
  if (options.output) settings.push_back("output.file=" + io::yaml_text(*options.output));
  io::Config config = io::load_config(options.config, settings);
  if (options.output) {
    config.output.file = *options.output;
    config.output.file_place = "-o";
  }
  config.output.is_kept = options.team->is_root();
  return config;
}

Machine choose_machine(const JobOptions& options, const Problem& problem, const Settings& settings,
                       int unit_solves) {
  if (options.backend == "cpu" && options.device)
    throw InputError("--device", "this picks a GPU, but --backend is cpu", "drop one of the two");
  Machine machine = Machine::choose({options.backend, options.device, options.team}, problem,
                                    settings, unit_solves);
  if (!machine.why_cpu.empty()) io::console::note("using the CPU, since " + machine.why_cpu);
  return machine;
}

Machine accept_run(const JobOptions& options, const io::Config& config, io::Trial trial) {
  const io::Output& output = config.output;
  for (const std::filesystem::path& path : {output.file, io::checkpoint_path(output.file)}) {
    if (output.is_kept) io::require_writable(path, config.inputs, output.file_place, trial);
  }
  Machine machine = choose_machine(options, config.problem, config.settings, config.unit_solves());
  if (output.is_kept) io::require_disk_space(config, machine.plan.settings.method);
  return machine;
}

std::vector<io::NamedProbe> read_probes(const io::Output& output, Solution& solution) {
  std::vector<io::NamedProbe> probes;
  probes.reserve(output.probes.size());
  for (const io::ProbeRequest& probe : output.probes)
    probes.push_back({probe.name, probe.at, solution.probe(probe.at)});
  return probes;
}

UnitSolves solve_units(Team& team, const io::Config& config, const Settings& settings,
                       Simulation& simulation,
                       const std::function<void(const std::string&, Solution&)>& use,
                       const std::function<void()>& between) {
  const auto watch = [&](const std::string& name) {
    return std::make_unique<UnitWatcher>(team, settings, name, between);
  };
  return poisson3d::solve_units(
      simulation, config.problem.electrodes,
      {config.output.capacitance, config.output.unit_potentials, use, watch});
}

void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::find(all, warning) != all.end()) continue;
    io::console::warn(warning);
    all.push_back(warning);
  }
}

}  // namespace poisson3d::app
