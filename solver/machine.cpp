#include "solver/machine.hpp"

#include "solver/backend/select.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {

Machine Machine::choose(const MachineRequest& request, const Problem& problem,
                        const Settings& settings, const Workload& workload) {
  Team& team = *request.team;
  const int solves = workload.solves_again ? 100 : 1;
  const bool is_small =
      !team.any(!Plan::of(problem, settings, workload, team.size()).is_small(solves));
  return choose(request, is_small,
                [&](Backend& tried) { return Plan::on(tried, problem, settings, workload); });
}

// Ranks may be given different options, so all of them take every step that involves the team.
Machine Machine::choose(const MachineRequest& request, bool is_small,
                        const std::function<Plan(Backend&)>& plan_on) {
  if (request.backend != "auto" && request.backend != "cpu" && request.backend != "cuda")
    throw InputError("backend", "unknown value '" + request.backend + "'",
                     "choose auto, cpu or cuda");
  Team& team = *request.team;
  const bool insists_on_gpu = request.backend == "cuda" || request.device;
  Machine machine;
  const auto give_up_gpu = [&](const std::string& reason) {
    machine.backend.reset();
    machine.why_cpu = reason;
  };
  std::optional<InputError> shortage;
  const auto plan = [&] {
    try {
      machine.plan = plan_on(*machine.backend);
    } catch (const InputError& error) {
      if (!request.fails_together || (machine.backend->is_gpu() && !insists_on_gpu)) throw;
      shortage = error;
    }
  };
  const auto try_on_gpu = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (insists_on_gpu) throw;
      give_up_gpu(error.what());
    }
  };
  if (!insists_on_gpu && request.backend == "auto" && is_small && built_with_cuda()) {
    machine.why_cpu = "it solves so small a job before a GPU would have started";
  } else if (insists_on_gpu || request.backend == "auto") {
    try_on_gpu([&] {
      machine.backend = make_cuda_backend(
          request.device.value_or(team.local_rank() % std::max(cuda_device_count(), 1)));
    });
  }
  const Backend::DeviceId own =
      machine.backend ? machine.backend->device_id() : Backend::DeviceId{};
  const auto sharers = std::ranges::count(team.all_gather(std::vector{own}), own);
  if (machine.backend) {
    machine.backend->join(team, static_cast<int>(sharers));
    try_on_gpu(plan);
  }
  if (team.any(!machine.backend) && machine.backend && !insists_on_gpu)
    give_up_gpu("another rank cannot use its GPU");
  if (!machine.backend) {
    machine.backend = make_cpu_backend();
    machine.backend->join(team, team.local_size());
    plan();
  }
  if (team.any(shortage.has_value()))
    throw shortage.value_or(InputError({}, "another rank lacks the memory for this job"));
  // Where one rank lacks the memory for multigrid's aggregates or for a block, all do without.
  machine.plan.settings.may_aggregate = !team.any(!machine.plan.settings.may_aggregate);
  machine.plan.settings.may_keep_columns = !team.any(!machine.plan.settings.may_keep_columns);
  return machine;
}

}  // namespace poisson3d
