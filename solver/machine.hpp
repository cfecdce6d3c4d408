#pragma once

#include <memory>
#include <optional>

#include "solver/backend/backend.hpp"
#include "solver/plan.hpp"

namespace poisson3d {

struct MachineRequest {
  std::string backend = "auto";  ///< Or "cpu", or "cuda".
  std::optional<int> device{};   ///< Asks for this GPU, whatever `backend` says.
  Team* team = &Team::alone();
  /// Whether all ranks are to throw if one lacks the memory, so that all can go on without this
  /// job.
  bool fails_together = false;
};

/// A back end, and the plan of a job on it.
struct Machine {
  std::unique_ptr<Backend> backend;
  Plan plan;
  std::string why_cpu{};  ///< Why "auto" took no GPU; empty otherwise.

  /// Throws an `InputError` if the back end cannot be used, or the job does not fit its memory.
  static Machine choose(const MachineRequest& request, const Problem& problem,
                        const Settings& settings, const Workload& workload);
  /// For any other job. `plan_on` throws for a back end that it does not fit.
  static Machine choose(const MachineRequest& request, bool is_small,
                        const std::function<Plan(Backend&)>& plan_on);
};

}  // namespace poisson3d
