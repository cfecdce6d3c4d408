#include "solver/backend/mpi/launch.hpp"
#include "solver/backend/team.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {

std::unique_ptr<Team> join_launched_team() {
  if (!launched_with_others()) return std::make_unique<Team>();
  throw InputError(
      {}, "this program was built without MPI, but was started as one of several processes",
      "install MPI and build again, or start it alone");
}

}  // namespace poisson3d
