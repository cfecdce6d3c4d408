#include "app/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/report/console.hpp"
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
  Team& team = *options.team;
  const auto plan_on = [&](std::unique_ptr<Backend> backend) {
    backend->join(team);
    const Plan plan = Plan::on(*backend, problem, settings, unit_solves);
    return Machine{std::move(backend), plan};
  };
  const auto on_gpu = [&] {
    return plan_on(make_cuda_backend(
        options.device.value_or(team.local_rank() % std::max(cuda_device_count(), 1))));
  };
  if (options.backend == "cuda" || options.device) return on_gpu();
  std::string reason;
  if (options.backend == "auto" &&
      !team.any(!Plan::of(problem, settings, unit_solves, team.size()).is_small())) {
    reason = "it solves so small a job before a GPU would have started";
  } else if (options.backend == "auto") {
    Machine machine;
    try {
      machine = on_gpu();
      reason = "another rank cannot use its GPU";
    } catch (const Error& error) {
      reason = error.what();
    }
    if (!team.any(!machine.backend)) return machine;
  }
  Machine machine = plan_on(make_cpu_backend());
  if (!reason.empty()) io::console::note("using the CPU, since " + reason);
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
  const std::vector<Electrode>& electrodes = config.problem.electrodes;
  const std::size_t count = electrodes.size();
  // With nothing floating, one solve gives both a column of the matrix and a unit potential.
  const bool shared =
      config.output.capacitance && std::ranges::none_of(electrodes, &Electrode::floats);
  UnitSolves solves;
  if (config.output.capacitance) solves.capacitance.matrix.resize(count * count);
  const auto solve = [&](std::size_t e, bool for_column, bool for_potential) {
    const std::string& name = electrodes[e].name;
    if (solves.status == Status::interrupted) return;
    UnitWatcher watcher(team, settings, name, between);
    const Outcome outcome =
        simulation.solve_unit(static_cast<int>(e), for_column, watcher, [&](Solution& solution) {
          if (for_potential && !watcher.wants_stop()) use(name, solution);
          if (!for_column) return;
          const Analysis analysis = solution.analyse();
          solves.capacitance.names.push_back(name);
          for (std::size_t row = 0; row < count; ++row)
            solves.capacitance.matrix[row * count + e] = analysis.conductors[row].charge;
        });
    const Status status = watcher.wants_stop() ? Status::interrupted : outcome.status;
    solves.largest_error = std::max(solves.largest_error, outcome.progress.last.max_error);
    if (status == Status::converged) return;
    if (solves.status == Status::converged || status == Status::interrupted) solves.status = status;
    solves.warnings.push_back(
        fmt::format("the solve with electrode '{}' at 1 ended as {}", name, name_of(status)));
  };
  const std::vector<int>& wanted = config.output.unit_potentials;
  for (std::size_t e = 0; e < count && config.output.capacitance; ++e)
    solve(e, true, shared && std::ranges::count(wanted, static_cast<int>(e)) > 0);
  for (const int e : shared ? std::vector<int>() : wanted)
    solve(static_cast<std::size_t>(e), false, true);
  return solves;
}

void add_warnings(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& warning : more) {
    if (std::ranges::find(all, warning) != all.end()) continue;
    io::console::warn(warning);
    all.push_back(warning);
  }
}

}  // namespace poisson3d::app
