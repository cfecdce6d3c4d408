#include "solver/plan.hpp"

#include "solver/analysis/solution.hpp"
#include "solver/assembly/cut_cells.hpp"
#include "solver/assembly/right_hand_side.hpp"
#include "solver/assembly/system.hpp"
#include "solver/backend/eigenvectors.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/errors.hpp"
#include "solver/methods/column_block.hpp"
#include "solver/methods/methods.hpp"
#include "solver/model/padding.hpp"
#include "solver/starts.hpp"

namespace poisson3d {
namespace {

/// Past this many nodes along x and y together, the matrix products cost more than multigrid.
constexpr int longest_direct_axes = 2200;
constexpr double seconds_to_start_a_gpu = 0.3;

/// Loading cuBLAS takes 0.1 to 0.7 s, which one solve by `direct` gains back only on the largest
/// grids. A small grid comes to a GPU only on request, and keeps the CPU's answer, to rounding.
bool is_solved_before_cublas_loads(const Grid& grid) {
  const Index nodes = grid.box().size();
  return nodes >= (1 << 21) && nodes < (1 << 29);
}

Memory memory_needed(const Problem& problem, const Structure& solved, const Settings& settings,
                     const Workload& workload, int ranks) {
  const Footprint size(solved, settings, solved.has_zeros ? 1 : ranks);
  const Remainder remainder =
      keeps_remainder(problem.structure, settings) ? Remainder::kept : Remainder::dropped;
  const Memory deposit = deposit_memory(size, problem.sources, remainder);
  const Memory method = solved.has_zeros                    ? split_multigrid_memory(size)
                        : settings.method == Method::jacobi ? jacobi_memory(size)
                        : settings.method == Method::direct ? direct_memory(size)
                                                            : krylov_memory(size, settings.method);
  Memory total = Discretization::memory(size) + system_memory(size) +
                 cut_cell_memory(size, problem.structure) + deposit +
                 right_hand_side_memory(size, problem.sources) + method +
                 solution_memory(size, std::min(workload.sampled_values, 3 * size.chunk)) +
                 Inputs::memory(std::min(workload.sampled_inputs, size.chunk));
  // The main solution stays while a unit solve has its own.
  if (workload.unit_solves > 0)
    total = total + deposit_memory(size, {}, remainder) + solution_memory(size, 0);
  if (workload.has_block) total = total + column_block_memory(size);
  if (workload.solves_again) total.backend += deposit.backend;
  const Grid& grid = problem.structure.grid;
  const double longest_axis = std::ranges::max(grid.nodes());  // Its coordinates are written out.
  const double potential = workload.returns_potential ? static_cast<double>(grid.box().size()) : 0;
  total.host += std::min(workload.cache_bytes, 3 * size.field()) +
                sizeof(double) * (longest_axis + potential);
  if (workload.keeps_starts) {
    const double all = static_cast<double>(solved.grid.box().size()) * (1 + workload.unit_solves);
    total.host += sizeof(double) * (std::min(all, Starts::most_values) + 2 * size.chunk);
  }
  return total;
}

double cpu_seconds_needed(const Structure& structure, const Settings& settings) {
  const double across = std::ranges::max(structure.grid.nodes());
  const auto limit = static_cast<double>(settings.max_iterations);
  double nanoseconds = settings.method == Method::direct ? 60 : 200;
  if (settings.method == Method::jacobi) nanoseconds = 0.5 * std::min(2 * across * across, limit);
  if (settings.method == Method::cg) nanoseconds = 4 * std::min(8 * across, limit);
  return 1e-9 * nanoseconds * (structure.has_constant_stencil() ? 1 : 3) *
         static_cast<double>(structure.grid.box().size());
}

/// The memory that a back end and its host have free.
class Room {
 public:
  explicit Room(const Backend& backend)
      : is_gpu_(backend.is_gpu()),
        on_backend_(static_cast<double>(backend.available_bytes())),
        on_host_(static_cast<double>(available_host_bytes(backend.team().local_size()))) {}

  /// The part of the room that a job takes, where that is tightest.
  double part_taken(const Memory& memory) const {
    if (!is_gpu_) return (memory.backend + memory.host) / on_host_;
    return std::max(memory.backend / on_backend_, memory.host / on_host_);
  }

  std::string shortage(const Memory& memory) const {
    const bool lacks_gpu = is_gpu_ && memory.backend > on_backend_;
    const double needed = lacks_gpu ? memory.backend : memory.host + (is_gpu_ ? 0 : memory.backend);
    return "this job needs " + bytes_text(needed) + (lacks_gpu ? " of GPU memory" : " of memory") +
           ", and " + bytes_text(lacks_gpu ? on_backend_ : on_host_) + " is free";
  }

 private:
  bool is_gpu_;
  double on_backend_, on_host_;
};

/// The same box with fewer nodes. An axis keeps three, if it had them, so that one is free.
Grid coarsened(const Grid& grid, double factor) {
  return {grid.each([&](const Axis& axis) {
    if (axis.is_flat()) return axis;
    const int nodes = std::max(static_cast<int>(factor * axis.nodes()), std::min(axis.nodes(), 3));
    const Axis coarse = Axis::even(nodes, axis.length() / (nodes - 1), axis.start());
    return axis.is_radius() ? coarse.as_radius() : coarse;
  })};
}

/// Throws if the plan does not fit, and finds by bisection the finest grid of that shape that does.
void require_room(const Plan& plan, const Backend& backend, const Problem& problem,
                  const Settings& settings, const Workload& workload) {
  const Room room(backend);
  if (room.part_taken(plan.memory) <= 1) return;
  if (problem.structure.has_listed_nodes) {
    const Int3 nodes = problem.structure.grid.nodes();
    throw InputError(problem.structure.grid_place, room.shortage(plan.memory),
                     "the grid has " + std::to_string(nodes[0]) + " x " + std::to_string(nodes[1]) +
                         " x " + std::to_string(nodes[2]) +
                         " nodes: raise the spacings of 'refine' or its 'growth', refine smaller "
                         "shapes, or give fewer 'coordinates'");
  }
  Problem coarser = problem;
  double fits = 0;
  double too_large = 1;
  while (too_large - fits > 0.002 * too_large && too_large > 1e-9) {
    const double factor = (fits + too_large) / 2;
    coarser.structure.grid = coarsened(problem.structure.grid, factor);
    const Plan trial = Plan::of(coarser, settings, workload, backend.team().size());
    double taken = room.part_taken(trial.memory);
    // `auto` may have to pass over `direct`, so there must be room for multigrid too.
    if (settings.method == Method::automatic && trial.settings.method == Method::direct) {
      Settings other = settings;
      other.method = Method::multigrid;
      taken = std::max(taken, room.part_taken(Plan::of(coarser, other, workload).memory));
    }
    (taken <= 0.9 ? fits : too_large) = factor;
  }
  const Int3 nodes = coarsened(problem.structure.grid, fits).nodes();
  throw InputError(problem.structure.grid_place, room.shortage(plan.memory),
                   fits == 0 ? "no grid is small enough; allow the job more memory"
                             : "about 'nodes: [" + std::to_string(nodes[0]) + ", " +
                                   std::to_string(nodes[1]) + ", " + std::to_string(nodes[2]) +
                                   "]' would fit; float32 needs less");
}

/// Why the libraries that `direct` needs cannot be used; empty if they can.
std::string library_obstacle(Backend& backend, const Structure& structure, const Memory& memory) {
  const std::string obstacle =
      backend.multiply_obstacle(static_cast<std::size_t>(memory.backend + memory.host));
  const auto needs_eigenvectors = [](const Wall& wall) {
    return wall.has_face_terms() && !wall.has_given_flux();
  };
  return obstacle.empty() && std::ranges::any_of(structure.walls, needs_eigenvectors)
             ? eigenvector_obstacle()
             : obstacle;
}

}  // namespace

MethodChoice choose_method(const Structure& structure, const Settings& settings, int ranks) {
  const std::string obstacle = direct_obstacle(structure, ranks);
  if (settings.method == Method::direct && !obstacle.empty()) {
    throw InputError(settings.method_place, "the direct method is ruled out by " + obstacle,
                     "it needs one process, one medium, no electrodes, an even grid, and walls "
                     "that let the axes "
                     "separate; use 'method: auto' or 'multigrid'");
  }
  if (structure.has_zeros && settings.method != Method::automatic &&
      settings.method != Method::multigrid) {
    throw InputError(settings.method_place,
                     name_of(settings.method) + " cannot solve with a permittivity of 0",
                     "use 'method: auto' or 'multigrid'");
  }
  if (settings.method != Method::automatic) return {settings.method, "the config names it"};
  if (!obstacle.empty()) return {Method::multigrid, "direct is ruled out by " + obstacle};
  if (Index{structure.grid[0].nodes()} + structure.grid[1].nodes() > longest_direct_axes)
    return {Method::multigrid, "x and y are too long for the direct method's matrix products"};
  return {Method::direct, "the medium is uniform and the axes separate"};
}

Plan Plan::of(const Problem& problem, const Settings& settings, const Workload& workload,
              int ranks) {
  const MethodChoice choice = choose_method(problem.structure, settings, ranks);
  Plan plan{settings, choice.reason};
  plan.settings.method = choice.method;
  const Structure solved = with_solved_grid(problem.structure);
  plan.memory = memory_needed(problem, solved, plan.settings, workload, ranks);
  plan.cpu_seconds = cpu_seconds_needed(solved, plan.settings) * (1 + workload.unit_solves);
  return plan;
}

Plan Plan::on(Backend& backend, const Problem& problem, const Settings& settings,
              const Workload& workload) {
  Plan plan = of(problem, settings, workload, backend.team().size());
  if (Room(backend).part_taken(plan.memory) > 1 && settings.may_aggregate) {
    Settings frugal = settings;
    (settings.may_keep_columns ? frugal.may_keep_columns : frugal.may_aggregate) = false;
    return on(backend, problem, frugal, workload);
  }
  require_room(plan, backend, problem, settings, workload);
  if (plan.settings.method != Method::direct) return plan;
  if (settings.method == Method::automatic && backend.is_gpu() && !workload.solves_again &&
      is_solved_before_cublas_loads(problem.structure.grid)) {
    Settings other = settings;
    other.method = Method::multigrid;
    Plan quicker = of(problem, other, workload);
    quicker.reason = "on a GPU, one solve takes less time than loading cuBLAS for direct";
    if (Room(backend).part_taken(quicker.memory) <= 1) return quicker;
  }
  const std::string obstacle = library_obstacle(backend, problem.structure, plan.memory);
  if (obstacle.empty()) return plan;
  if (settings.method == Method::direct) {
    throw InputError(settings.method_place, "the direct method cannot run here: " + obstacle,
                     "use 'method: auto' or 'multigrid'");
  }
  plan.settings.method = Method::multigrid;
  plan = on(backend, problem, plan.settings, workload);
  plan.reason = "direct cannot run here: " + obstacle;
  return plan;
}

// Small grids do not keep many cores busy.
bool Plan::is_small(int times) const {
  return times * cpu_seconds / std::min(thread_count(), 8) < seconds_to_start_a_gpu;
}

}  // namespace poisson3d
