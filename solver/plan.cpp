#include "solver/plan.hpp"

#include "solver/assembly/sources.hpp"
#include "solver/backend/eigenvectors.hpp"
#include "solver/backend/select.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"
#include "solver/methods/hierarchy.hpp"

namespace poisson3d {
namespace {

/// Past this many nodes along x and y together, the matrix products cost more than multigrid.
constexpr int longest_direct_axes = 2200;
constexpr double seconds_to_start_a_gpu = 0.3;

/// What rules out `direct`; empty if nothing does.
std::string direct_obstacle(const Problem& problem, int ranks) {
  if (ranks > 1) return "running on several ranks";
  if (!problem.electrodes.empty()) return "electrode '" + problem.electrodes.front().name + "'";
  if (!problem.materials.empty()) return "the materials";
  if (!problem.is_uniform()) return "a permittivity that varies";
  for (int side = 0; side < side_count; ++side) {
    const Wall& wall = problem.walls[side];
    switch (wall.kind) {
      case Wall::Kind::open:
        return std::string("the open wall ") + wall_names[side];
      case Wall::Kind::robin:
        if (!wall.a.is(0) && (wall.a.varies() || wall.b.varies()))
          return std::string("the varying Robin coefficients on ") + wall_names[side];
        break;
      case Wall::Kind::fixed:
      case Wall::Kind::periodic:
        break;
    }
  }
  return {};
}

struct Choice {
  Method method;
  std::string reason;
};

Choice choose_method(const Problem& problem, const Settings& settings, int ranks) {
  const std::string obstacle = direct_obstacle(problem, ranks);
  if (settings.method == Method::direct && !obstacle.empty()) {
    throw InputError(settings.method_place, "the direct method is ruled out by " + obstacle,
                     "it needs one process, one medium, no electrodes, and walls that let the axes "
                     "separate; use "
                     "'method: auto' or 'multigrid'");
  }
  if (settings.method != Method::automatic) return {settings.method, "the config names it"};
  if (!obstacle.empty()) return {Method::multigrid, "direct is ruled out by " + obstacle};
  const Int3& nodes = problem.grid.nodes;
  if (Index{nodes[0]} + nodes[1] > longest_direct_axes) {
    return {Method::multigrid, "x and y are too long for the direct method's matrix products"};
  }
  return {Method::direct, "the medium is uniform and the axes separate"};
}

double coarse_nodes(const Problem& problem) {
  double total = 0;
  for (const Pairing& pairing : plan_levels(problem.free_box(), problem.grid.spacing)) {
    total += static_cast<double>(Layout::padded(pairing.coarse()).size());
  }
  return total;
}

double bytes_needed(const Problem& problem, const Settings& settings, Method method,
                    int unit_solves) {
  const auto nodes = static_cast<double>(Layout::padded(problem.lattice().box()).size());
  const double real = settings.precision == Precision::float32 ? 4 : 8;
  const bool network = !problem.is_uniform();
  const double checks = settings.stop == Stop::max_error ? real : 0;
  const double load = method == Method::jacobi && !network ? real : 8;
  const double krylov = 2 * real + checks;
  const Int3& n = problem.grid.nodes;

  double each = real + (network || needs_dense_load(problem) ? load : 0);
  if (network) each += (problem.is_screened() ? 5 : 4) * real + sizeof(Flags);
  if (unit_solves > 0) each += real + load;
  double tables = 3 * real * std::min<double>(nodes, chunk_nodes);
  if (method == Method::jacobi) each += network && checks > 0 ? krylov + real : real;
  if (method == Method::cg) each += krylov + real;
  if (method == Method::direct) {
    each += 3 * real;
    tables += 2 * real * (1.0 * n[0] * n[0] + 1.0 * n[1] * n[1]);
  }
  if (method == Method::multigrid) {
    each += krylov + 8 + (network ? 8 : 0);
    tables += 20 * coarse_nodes(problem);
  }
  for (int side = 0; side < side_count; ++side) {
    if (problem.walls[side].has_face_terms()) tables += sizeof(FaceTerm) * nodes / n[axis_of(side)];
  }
  return each * nodes + tables;
}

double cpu_seconds_needed(const Problem& problem, const Settings& settings, Method method) {
  const double across = std::ranges::max(problem.grid.nodes);
  const auto limit = static_cast<double>(settings.max_iterations);
  double nanoseconds = method == Method::direct ? 60 : 200;
  if (method == Method::jacobi) nanoseconds = 0.5 * std::min(2 * across * across, limit);
  if (method == Method::cg) nanoseconds = 4 * std::min(8 * across, limit);
  return 1e-9 * nanoseconds * (problem.is_uniform() ? 1 : 3) *
         static_cast<double>(problem.grid.box().size());
}

Plan with_costs(const Choice& choice, const Problem& problem, const Settings& settings,
                int unit_solves, int ranks) {
  Plan plan{settings, choice.reason};
  plan.settings.method = choice.method;
  const double ghosts = ranks > 1 ? 8.0 / problem.grid.nodes[2] : 0;
  plan.bytes = bytes_needed(problem, settings, choice.method, unit_solves) * (1.0 / ranks + ghosts);
  plan.cpu_seconds = cpu_seconds_needed(problem, settings, choice.method) * (1 + unit_solves);
  return plan;
}

[[noreturn]] void refuse_size(const Problem& problem, const Plan& plan, const Backend& backend,
                              double available) {
  const double shrink = std::cbrt(0.95 * available / plan.bytes);
  std::string fitting;
  for (const int nodes : problem.grid.nodes) {
    fitting += (fitting.empty() ? "[" : ", ") +
               std::to_string(std::max(static_cast<int>(nodes * shrink), 2));
  }
  throw InputError(problem.grid_place,
                   "this job needs " + bytes_text(plan.bytes) +
                       (backend.is_gpu() ? " of GPU memory" : " of memory") + ", and " +
                       bytes_text(available) + " is free",
                   "about 'nodes: " + fitting + "]' would fit; float32 needs less");
}

}  // namespace

Plan Plan::of(const Problem& problem, const Settings& settings, int unit_solves, int ranks) {
  return with_costs(choose_method(problem, settings, ranks), problem, settings, unit_solves, ranks);
}

Plan Plan::on(Backend& backend, const Problem& problem, const Settings& settings, int unit_solves) {
  Plan plan = of(problem, settings, unit_solves, backend.team().size());
  const auto available = static_cast<double>(backend.available_bytes());
  if (plan.bytes > available) refuse_size(problem, plan, backend, available);
  if (plan.settings.method != Method::direct) return plan;
  std::string obstacle = backend.multiply_obstacle();
  const auto is_robin = [](const Wall& wall) {
    return wall.kind == Wall::Kind::robin && !wall.a.is(0);
  };
  if (obstacle.empty() && std::ranges::any_of(problem.walls, is_robin))
    obstacle = eigenvector_obstacle();
  if (obstacle.empty()) return plan;
  if (settings.method == Method::direct) {
    throw InputError(settings.method_place, "the direct method cannot run here: " + obstacle,
                     "install that library, or use 'method: multigrid'");
  }
  plan = with_costs({Method::multigrid, obstacle + ", which direct needs"}, problem, settings,
                    unit_solves, 1);
  if (plan.bytes > available) refuse_size(problem, plan, backend, available);
  return plan;
}

// Small grids do not keep many cores busy.
bool Plan::is_small() const {
  return cpu_seconds / std::min(thread_count(), 8) < seconds_to_start_a_gpu;
}

}  // namespace poisson3d
