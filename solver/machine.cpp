#include "solver/machine.hpp"

#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {

Machine Machine::choose(const MachineRequest& request, const Problem& problem,
                        const Settings& settings, int unit_solves) {
  if (request.backend != "auto" && request.backend != "cpu" && request.backend != "cuda")
    throw InputError("backend", "unknown value '" + request.backend + "'",
                     "choose auto, cpu or cuda");
  Team& team = *request.team;
  const auto plan_on = [&](std::unique_ptr<Backend> chosen) {
    chosen->join(team);
    const Plan planned = Plan::on(*chosen, problem, settings, unit_solves);
    return Machine{std::move(chosen), planned};
  };
  const auto on_gpu = [&] {
    return plan_on(make_cuda_backend(
        request.device.value_or(team.local_rank() % std::max(cuda_device_count(), 1))));
  };
  if (request.backend == "cuda" || request.device) return on_gpu();
  std::string reason;
  if (request.backend == "auto" &&
      !team.any(!Plan::of(problem, settings, unit_solves, team.size()).is_small())) {
    reason = "it solves so small a job before a GPU would have started";
  } else if (request.backend == "auto") {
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
  machine.why_cpu = reason;
  return machine;
}

}  // namespace poisson3d
