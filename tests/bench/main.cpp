#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "solver/backend/field.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/stopwatch.hpp"
#include "tests/bench/bench.hpp"

namespace poisson3d::bench {
namespace {

std::unique_ptr<Backend> make_backend(bool gpu) {
  return gpu ? make_cuda_backend(0) : make_cpu_backend();
}

/// Notes when the set-up ends and the solve begins.
class SetUpTimer final : public Watcher {
 public:
  explicit SetUpTimer(const Stopwatch& clock) : clock_(&clock) {}
  void started(const std::function<Solution&()>& /*present*/) override {
    seconds_ = clock_->seconds();
  }
  double seconds() const { return seconds_; }

 private:
  const Stopwatch* clock_;
  double seconds_ = 0;
};

std::string judged(double value, double target, bool met) {
  return fmt::format("{:.3g} (target {:g}{})", value, target, met ? "" : ", MISSED");
}

/// Runs one of the scripts that time the program, or the module, and print their own tables.
void run_script(const std::string& python, const std::string& script, const std::string& backend) {
  const std::string command =
      fmt::format("PYTHONPATH='{}' {} tests/bench/{} '{}' {}", program_beside("../../python"),
                  python, script, program_beside("../../poisson3d"), backend);
  std::fflush(stdout);
  if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
}

std::string gpu_name() {
  try {
    return make_cuda_backend(0)->device_name();
  } catch (const Error& error) {
    fmt::print("The GPU's rows are skipped: {}.\n", error.what());
    return {};
  }
}

}  // namespace

Timing time_solve(bool gpu, const std::string& yaml, const Overrides& overrides, int repeats) {
  return time_solve(gpu, io::parse_config(yaml, "bench.yaml", overrides), repeats);
}

Timing time_solve(bool gpu, const io::Config& config, int repeats) {
  const std::unique_ptr<Backend> backend = make_backend(gpu);
  Timing timing{infinity, 0,
                infinity, static_cast<double>(config.problem.structure.grid.box().size()),
                0,        {}};
  for (int run = 0; run <= repeats; ++run) {
    const Stopwatch clock;
    SetUpTimer timer(clock);
    const auto solver = engine::Solver::create(*backend, config.problem.structure, config.settings);
    timing.outcome = solver->solve(config.problem.sources, {}, timer)->outcome();
    const double seconds = clock.seconds() - timer.seconds();
    timing.setup = std::min(timing.setup, timer.seconds());
    if (run == 0) timing.first = seconds;
    if (run > 0 || repeats == 0) timing.seconds = std::min(timing.seconds, seconds);
  }
  timing.peak_bytes = static_cast<double>(backend->peak_bytes());
  return timing;
}

double best_seconds(const std::function<void()>& work, int repeats) {
  work();
  double best = infinity;
  for (int run = 0; run < repeats; ++run) {
    const Stopwatch clock;
    work();
    best = std::min(best, clock.seconds());
  }
  return best;
}

double copy_rate(bool gpu, int nodes, Precision precision) {
  constexpr int copies = 10;
  const std::unique_ptr<Backend> backend = make_backend(gpu);
  const Layout layout =
      Layout::dense(Box::of({precision == Precision::float32 ? nodes : 2 * nodes, nodes, nodes}));
  const Field<float> from(*backend, layout);
  Field<float> to(*backend, layout);
  return copies * std::pow(nodes, 3) / best_seconds([&] {
           for (int i = 0; i < copies; ++i) to.copy_from(from);
           backend->synchronize();
         });
}

std::array<double, 2> peer(const std::string& command) {
  std::array<double, 2> figures{not_a_number, not_a_number};
  std::array<char, 256> line{};
  FILE* pipe = popen((command + " 2>/dev/null").c_str(), "r");
  if (pipe == nullptr) return figures;
  if (std::fgets(line.data(), line.size(), pipe) != nullptr) {
    char* rest = nullptr;
    figures[0] = std::strtod(line.data(), &rest);
    figures[1] = std::strtod(rest, nullptr);
  }
  pclose(pipe);
  return figures;
}

std::string program_beside(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

void heading(const std::string& title, const std::vector<std::string>& columns) {
  fmt::print("\n### {}\n\n", title);
  row(columns);
  row(std::vector<std::string>(columns.size(), "---"));
}

void row(const std::vector<std::string>& cells) {
  fmt::print("| {} |\n", fmt::join(cells, " | "));
  std::fflush(stdout);
}

std::string at_least(double value, double target) { return judged(value, target, value >= target); }
std::string at_most(double value, double target) { return judged(value, target, value <= target); }
std::string times_peer(double ours, double theirs, double target) {
  return std::isnan(theirs) ? "the peer did not run" : at_least(theirs / ours, target);
}

void run_groups(const std::vector<std::string>& chosen) {
  const std::string gpu = gpu_name();
  fmt::print("{}{}\n", gpu.empty() ? "" : gpu + "; ", make_cpu_backend()->device_name());
  const std::vector<std::pair<std::string, std::function<void()>>> groups{
      {"gpu-commands", [] { run_script(POISSON3D_PYTHON, "commands.py", "cuda"); }},
      {"cpu-commands", [] { run_script(POISSON3D_PYTHON, "commands.py", "cpu"); }},
      {"gpu-python", [] { run_script(POISSON3D_MODULE_PYTHON, "module.py", "cuda"); }},
      {"cpu-python", [] { run_script(POISSON3D_MODULE_PYTHON, "module.py", "cpu"); }},
      {"gpu-images", [] { run_script("python3", "images.py", "cuda"); }},
      {"cpu-images", [] { run_script(POISSON3D_PYTHON, "images.py", "cpu"); }},
      {"gpu-jacobi", jacobi_on_gpu},
      {"gpu-solvers", solvers_on_gpu},
      {"cpu-jacobi", jacobi_on_cpu},
      {"cpu-solvers", solvers_on_cpu},
      {"assembly", assembly},
      {"surfaces", surfaces},
      {"bars", error_bars},
      {"searches", searches},
      {"device-bars", [] { run_script(POISSON3D_PYTHON, "device_bars.py", "cpu"); }},
      {"accuracy", time_to_an_accuracy},
      {"ranks", ranks},
      {"iterations", [&] { iteration_counts(!gpu.empty()); }},
      {"hard", [&] { hard_iteration_counts(!gpu.empty()); }},
      {"gpu-grids", [] { uneven_grids(true); }},
      {"cpu-grids", [] { uneven_grids(false); }},
      {"gpu-sizes", [] { sizes(true); }},
      {"cpu-sizes", [] { sizes(false); }}};
  for (const auto& [name, run] : groups) {
    if ((chosen.empty() || std::ranges::count(chosen, name) > 0) &&
        (!gpu.empty() || !name.starts_with("gpu")))
      run();
  }
}

}  // namespace poisson3d::bench

int main(int argc, char** argv) {
  try {
    poisson3d::bench::run_groups({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
