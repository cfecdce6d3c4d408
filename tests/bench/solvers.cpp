#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "solver/backend/host.hpp"
#include "solver/backend/select.hpp"
#include "tests/bench/bench.hpp"

namespace poisson3d::bench {
namespace {

Timing solve(bool gpu, const std::string& name, int nodes, const std::string& method,
             const std::string& stop = "residual", int repeats = 2) {
  Timing timing = time_solve(gpu, case_yaml(name, nodes),
                             {"solver.method=" + method, "solver.stop=" + stop}, repeats);
  if (timing.outcome.status != Status::converged)
    throw std::runtime_error(name + " did not converge");
  return timing;
}

std::string ms(double seconds) { return fmt::format("{:.1f}", 1e3 * seconds); }

/// Overlapping atoms, as densely packed as a protein's, on a grid with a spacing of 1. `entry` is
/// "list: key".
std::string atoms_yaml(const std::string& entry, int atoms, bool as_union) {
  const std::string key = entry.substr(entry.find(' ') + 1);
  const double side = std::cbrt(12.0 * atoms);
  std::string yaml = fmt::format("grid: {{nodes: {}, origin: -4}}\n{}\n",
                                 static_cast<int>(side) + 9, entry.substr(0, entry.find(' ')));
  if (as_union) yaml += fmt::format("- {}: 2\n  union:\n", key);
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> place(0, side);
  for (int atom = 0; atom < atoms; ++atom) {
    const Vec3 center{place(engine), place(engine), place(engine)};
    yaml += fmt::format("  - {{{}sphere: {{center: [{:.2f}], radius: 1.8}}}}\n",
                        as_union ? "" : key + ": 2, ", fmt::join(center, ", "));
  }
  return yaml;
}

std::string shapes_yaml(int count) {
  std::mt19937 engine(1);
  const auto unit = [&] { return static_cast<double>(engine()) / 0x1p32; };
  // Spheres that fill a fifth of the cube, on a jittered lattice so that no two electrodes touch.
  const auto across = static_cast<int>(std::ceil(std::cbrt(count) - 1e-9));
  const double radius = std::cbrt(0.2 / count / 4.18879);
  std::array<std::string, 2> lists{"materials:\n", "electrodes:\n"};
  for (int i = 0; i < count; ++i) {
    Vec3 center{};
    for (int axis = 0; axis < 3; ++axis)
      center[axis] =
          (Box::of({across, across, across}).node(i)[axis] + 0.45 + 0.1 * unit()) / across;
    lists.at(i % 2) += fmt::format("- {{{}: {}, sphere: {{center: [{}], radius: {}}}}}\n",
                                   i % 2 == 0 ? "permittivity" : "potential", 2 + i % 7,
                                   fmt::join(center, ", "), radius);
  }
  return "grid: {nodes: 257, size: 1}\n" + lists[0] + lists[1];
}

}  // namespace

std::string case_yaml(const std::string& name, int nodes) {
  const std::string outside = "sources: [{charge: 1, at: [0.875, 0.5, 0.5]}]\n";
  const std::map<std::string, std::string> cases{
      {"charge", "sources: [{charge: 1, at: 0.5}]"},
      {"plate",
       "electrodes: [{potential: 1, box: {min: [0.25, 0.25, 0.5], max: [0.75, 0.75, 0.5]}}]"},
      {"ball", outside + "materials: [{permittivity: 1e4, sphere: {center: 0.5, radius: 0.25}}]"},
      {"wire", fmt::format("electrodes: [{{potential: 1, cylinder: {{from: [{0}, {0}, 0.2], to: "
                           "[{0}, {0}, 0.8], radius: 5e-4}}}}]",
                           std::floor(nodes / 2.0) / (nodes - 1))},
      {"insulating", outside + "boundary: insulating\nneutralize: true"},
      {"periodic", outside + "boundary: periodic\nneutralize: true"},
      {"open", "sources: [{charge: 1, at: 0.5}]\nboundary: open"},
      {"cells of 100:1", outside}};
  return fmt::format("grid: {{nodes: {}, size: [1, 1, {}]}}\n{}", nodes,
                     name == "cells of 100:1" ? 100 : 1, cases.at(name));
}

void solvers_on_gpu() {
  heading("To a residual of 1e-8 on the GPU, in float64",
          {"Case", "ms", "First solve, ms", "Iterations", "Bytes a node",
           "`max_error`: times as long", "Its bytes a node"});
  std::map<std::string, double> each_node;
  for (const auto& [name, nodes, method, target] : {std::tuple{"charge", 513, "multigrid", 45},
                                                    {"plate", 513, "multigrid", 85},
                                                    {"ball", 513, "multigrid", 110},
                                                    {"charge", 513, "direct", 15},
                                                    {"plate", 129, "multigrid", 8}}) {
    const Timing timing = solve(true, name, nodes, method);
    const Timing checked = solve(true, name, nodes, method, "max_error");
    const double bytes = std::string(name) == "charge"  ? 48
                         : std::string(name) == "plate" ? 62
                                                        : 100;
    each_node.emplace(std::string(name) + method, timing.seconds / timing.nodes);
    row({fmt::format("{}^3, {}, {}", nodes, method, name), at_most(1e3 * timing.seconds, target),
         ms(timing.first), fmt::format("{}", timing.iterations()),
         at_most(timing.peak_bytes / timing.nodes, bytes),
         at_most(checked.seconds / timing.seconds, 1.75),
         at_most(checked.peak_bytes / timing.nodes, bytes + 8)});
  }
  heading("Time for each node on the GPU, over that at 513^3", {"Case", "500^3", "509^3"});
  for (const auto& [name, method] : {std::pair<std::string, std::string>{"charge", "multigrid"},
                                     {"plate", "multigrid"},
                                     {"charge", "direct"}}) {
    std::vector<std::string> cells{fmt::format("{}, {}", method, name)};
    for (const int nodes : {500, 509}) {
      const Timing timing = solve(true, name, nodes, method);
      cells.push_back(at_most(timing.seconds / timing.nodes / each_node.at(name + method), 1.2));
    }
    row(cells);
  }
}

void solvers_on_cpu() {
  heading("To a residual of 1e-8 on the CPU, in float64",
          {"Case", "ms", "First solve, ms", "Iterations", "Peer, ms", "Times the peer",
           "`max_error`: times as long"});
  const auto report = [](const std::string& name, int nodes, const std::string& method,
                         const std::string& command, double target) {
    const Timing timing = solve(false, name, nodes, method);
    const auto [seconds, iterations] = peer(command);
    row({fmt::format("{}^3, {}, {}", nodes, method, name), ms(timing.seconds), ms(timing.first),
         fmt::format("{}", timing.iterations()),
         (method == "direct" ? "SciPy " : "hypre ") + ms(seconds) +
             (iterations > 0 ? fmt::format(", {} iterations", iterations) : ""),
         times_peer(timing.seconds, seconds, target),
         at_most(solve(false, name, nodes, method, "max_error").seconds / timing.seconds, 1.75)});
  };
  for (const std::string name : {"charge", "plate", "ball"}) {
    report(
        name, 257, "multigrid",
        fmt::format("OMP_NUM_THREADS=1 mpirun --allow-run-as-root --oversubscribe -n {} {} {} 257",
                    thread_count(), program_beside("hypre_peer"), name),
        4);
  }
  for (const int nodes : {257, 200}) {
    report(
        "charge", nodes, "direct",
        fmt::format("{} tests/bench/scipy_peer.py {} {}", POISSON3D_PYTHON, nodes, thread_count()),
        1.5);
  }
}

void iteration_counts(bool gpu) {
  heading("Multigrid's iterations to a residual of 1e-8",
          {"Case", "33^3", "34^3", "65^3", "129^3", "256^3", "257^3", "Most", "Growth"});
  for (const std::string name :
       {"charge", "plate", "wire", "ball", "insulating", "periodic", "open", "cells of 100:1"}) {
    std::vector<std::string> cells{name};
    std::vector<double> counts;
    for (const int nodes : {33, 34, 65, 129, 256, 257}) {
      cells.push_back(fmt::format(
          "{}",
          counts.emplace_back(solve(gpu, name, nodes, "multigrid", "residual", 0).iterations())));
    }
    cells.insert(cells.end(), {at_most(std::ranges::max(counts), 12),
                               at_most(counts.back() - counts.front(), 2)});
    row(cells);
  }
}

void assembly() {
  heading("Assembly on the CPU at 257^3", {"Case", "ms", "Against its baseline"});
  const auto seconds = [backend = make_cpu_backend()](const std::string& yaml, int repeats) {
    const io::Config config = io::parse_config(yaml, "bench.yaml");
    const auto set_up = [&] {
      Job(*backend, config.problem, config.settings).solver().check(config.problem.sources);
    };
    return best_seconds(set_up, repeats);
  };
  const double hundred = seconds(shapes_yaml(100), 2);
  const double thousand = seconds(shapes_yaml(1000), 2);
  row({"100 spheres, in copies of a field", ms(hundred),
       at_most(hundred * copy_rate(false, 257, Precision::float64) / std::pow(257, 3), 100)});
  row({"1000 spheres of the same volume, over 100", ms(thousand), at_most(thousand / hundred, 3)});
  for (const std::string entry : {"materials: permittivity", "sources: density"}) {
    for (const int atoms : {500, 100'000}) {
      const double together = seconds(atoms_yaml(entry, atoms, true), 1);
      row({fmt::format("A union of {} atoms as a {}, over the same apart", atoms,
                       entry.substr(entry.find(' ') + 1)),
           ms(together), at_most(together / seconds(atoms_yaml(entry, atoms, false), 1), 2)});
    }
  }
}

void ranks() {
  const int count = thread_count();
  const int nodes = count >= 16 ? 513 : 257;
  heading(fmt::format("{0} ranks of one thread against one rank of {0} threads, at {1}^3", count,
                      nodes),
          {"Case", "Threads, ms", "Ranks, ms", "Speed", "A rank's memory over its share"});
  for (const auto& [name, solver] :
       {std::pair{"charge", "jacobi, stop: max_change, max_iterations: 240"},
        {"charge", "multigrid"},
        {"plate", "multigrid"}}) {
    const auto run = [&, yaml = case_yaml(name, nodes),
                      settings = solver](const std::string& launcher) {
      return peer(fmt::format("{} tests/bench/run_peer.py '{}' '{}\nsolver: {{method: {}}}' {}",
                              POISSON3D_PYTHON, launcher, yaml, settings,
                              program_beside("../../poisson3d")));
    };
    const auto [seconds, bytes] = run("");
    const auto [shared_seconds, shared_bytes] = run(fmt::format(
        "mpirun --allow-run-as-root --oversubscribe -x OMP_NUM_THREADS=1 -n {}", count));
    row({fmt::format("{}, {}", std::string(solver).substr(0, std::string(solver).find(',')), name),
         ms(seconds), ms(shared_seconds), at_least(seconds / shared_seconds, 0.85),
         at_most(shared_bytes * count / bytes, 1.3)});
  }
}

void sizes(bool gpu) {
  heading(std::string("Time and memory against size on the ") + (gpu ? "GPU" : "CPU") +
              ", with the default stop",
          {"Nodes", "direct, charge", "multigrid, charge", "multigrid, plate"});
  const auto available =
      static_cast<double>((gpu ? make_cuda_backend(0) : make_cpu_backend())->available_bytes());
  for (const int nodes : {50, 129, 257, 513, 1025}) {
    std::vector<std::string> cells{fmt::format("{}^3", nodes)};
    for (const auto& [name, method] : {std::pair<std::string, std::string>{"charge", "direct"},
                                       {"charge", "multigrid"},
                                       {"plate", "multigrid"}}) {
      const io::Config config =
          io::parse_config(case_yaml(name, nodes), "bench.yaml", {"solver.method=" + method});
      if (Plan::of(config.problem, config.settings).memory.backend > 0.9 * available) {
        cells.emplace_back("does not fit");
        continue;
      }
      const Timing timing = solve(gpu, name, nodes, method, "max_error", 1);
      cells.push_back(fmt::format("{} ms, {}", ms(timing.seconds), bytes_text(timing.peak_bytes)));
    }
    row(cells);
  }
}

}  // namespace poisson3d::bench
