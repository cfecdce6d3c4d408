#include <fmt/format.h>

#include "io/config/text.hpp"
#include "tests/bench/bench.hpp"

namespace poisson3d::bench {
namespace {

constexpr std::array precisions{Precision::float32, Precision::float64};
const std::string dense = "sources.1={density: '1e-3 * x'}";

double bytes_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// With a point charge, walls that are not 0, and the default stop test.
Timing sweeps(bool gpu, Precision precision, int count, Overrides overrides) {
  overrides.insert(overrides.begin(), {"solver.precision=" + name_of(precision),
                                       fmt::format("solver.max_iterations={}", count)});
  return time_solve(gpu,
                    "grid: {nodes: 512}\nboundary: {all: 1, z_max: 2}\nsources: [{charge: 1, at: "
                    "60}]\nsolver: {method: jacobi}",
                    overrides, 1);
}

void for_both(const std::string& label, const std::function<std::string(Precision)>& cell) {
  row({label, cell(precisions[0]), cell(precisions[1])});
}

}  // namespace

void jacobi_on_gpu() {
  heading("Jacobi on the GPU, as multiples of the copy rate", {"Case", "float32", "float64"});
  std::array<double, 2> copy{};
  std::array<double, 2> cube{};
  const auto of = [](auto& pair, Precision precision) -> double& {
    return pair.at(static_cast<std::size_t>(precision));
  };
  const auto multiple = [&](Precision p, int count, const Overrides& more) {
    return sweeps(true, p, count, more).rate() / of(copy, p);
  };
  for_both("Copy rate at 512^3, G nodes/s", [&](Precision p) {
    return fmt::format("{:.0f}", (of(copy, p) = copy_rate(true, 512, p)) / 1e9);
  });
  for_both("Textbook loop", [&](Precision p) {
    return fmt::format(
        "{:.2f}", 100 * std::pow(512, 3) / textbook_loop(512, 100, 0, p).seconds / of(copy, p));
  });
  for (const std::string library : {"jax", "torch"}) {
    for_both(library == "jax" ? "JAX" : "`torch.compile`", [&](Precision p) {
      const double rate =
          peer(fmt::format("python3 tests/bench/array_peer.py {} {}", library, name_of(p)))[0];
      return std::isnan(rate) ? "not installed" : fmt::format("{:.2f}", rate / of(copy, p));
    });
  }
  for_both("`check_every: 1`", [&](Precision p) {
    return at_least(
        multiple(p, 960,
                 {"solver.check_every=1", "solver.stop=max_change", "solver.tolerance=1e-30"}),
        0.85);
  });
  for_both("Default `check_every`",
           [&](Precision p) { return at_least(of(cube, p) = multiple(p, 4608, {}), 3.5); });
  for_both("With a `density`",
           [&](Precision p) { return at_least(multiple(p, 2304, {dense}), 2.3); });
  for (const std::string nodes : {"500", "513", "[1025, 257, 129]"}) {
    for_both("`nodes: " + nodes + "`, over 512^3", [&](Precision p) {
      return at_least(multiple(p, 4608, {"grid.nodes=" + nodes}) / of(cube, p), 0.9);
    });
  }
  for (const std::string walls :
       {"insulating", "periodic", "open", "{all: {robin: {a: 1, b: 2, value: 1}}}"}) {
    for_both("Walls `" + walls + "`", [&](Precision p) {
      return at_least(multiple(p, 2304, {"boundary=" + walls, "sources.1={charge: -1, at: 300}"}),
                      1.8);
    });
  }
  // A sweep reads three links, the ground, the load and u, and writes u: 3.5 copies. No two
  // planes of this medium are alike, so none of that comes from the cache.
  for_both("Material and electrode, of the bandwidth", [&](Precision p) {
    return at_least(
        3.5 * multiple(p, 240,
                       {"solver.stop=max_change", "permittivity=1 + z / 99",
                        "materials=[{permittivity: 4, sphere: {center: 200, radius: 90}}]",
                        "electrodes=[{potential: 3, sphere: {center: 350, radius: 60}}]"}),
        0.8);
  });
  for_both("`point_charge.yaml`, times the textbook loop", [&](Precision p) {
    const Timing ours = time_solve(true, io::read_config_bytes("configs/point_charge.yaml"),
                                   {"solver.precision=" + name_of(p)}, 5);
    textbook_loop(50, 100, 0, p);
    const TextbookRun theirs = textbook_loop(50, 1'000'000, 1e-6, p);
    return fmt::format("{}; {:.2f} ms for {} sweeps, against {}",
                       at_least(theirs.seconds / ours.seconds, 20), 1e3 * ours.seconds,
                       ours.iterations(), theirs.sweeps);
  });
}

void jacobi_on_cpu() {
  heading("Jacobi on the CPU at 256^3", {"Case", "float32", "float64"});
  const double nodes = std::pow(256, 3);
  for_both("Times the plain loop", [&](Precision p) {
    const double plain = nodes / plain_loop_seconds(256, 48, p);
    const double ours = sweeps(false, p, 768, {"grid.nodes=256"}).rate();
    return fmt::format("{}; {:.2f} G nodes/s, against {:.2f} at {:.0f} GB/s",
                       at_least(ours / plain, 2), ours / 1e9, plain / 1e9,
                       2 * bytes_of(p) * plain / 1e9);
  });
  for_both("Memory, in fields", [&](Precision p) {
    return at_most(sweeps(false, p, 24, {"grid.nodes=256"}).peak_bytes / nodes / bytes_of(p), 2.1);
  });
  for_both("With a `density`", [&](Precision p) {
    return at_most(sweeps(false, p, 24, {"grid.nodes=256", dense}).peak_bytes / nodes / bytes_of(p),
                   3.15);
  });
}

}  // namespace poisson3d::bench
