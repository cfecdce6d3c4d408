#include "app/agreement.hpp"

#include <fmt/format.h>

#include "solver/core/errors.hpp"

namespace poisson3d::app {
namespace {

/// The ranks that agree wait here, so that none goes on to work or to print.
void refuse_if_any(Team& team, const std::string& place, const std::string& difference) {
  if (!difference.empty()) {
    throw InputError(place,
                     fmt::format("rank {} differs from rank 0 in {}", team.rank(), difference),
                     "all ranks must be given the same command, and read the same files");
  }
  team.any(false);
}

}  // namespace

void require_agreement(Team& team, const std::string& place, const std::string& what,
                       const std::string& text) {
  refuse_if_any(team, place, team.from_root(text) == text ? "" : what);
}

void require_same_config(Team& team, const std::string& place, const io::Config& config) {
  if (team.size() == 1) return;
  const std::string first = team.from_root(config.resolved);
  const std::string difference =
      first == config.resolved ? "" : io::config_difference(first, config.resolved);
  refuse_if_any(team, place, difference.empty() ? "" : "its config: " + difference);
  require_agreement(team, place, "the contents of a dataset", config.datasets_digest.get());
}

}  // namespace poisson3d::app
