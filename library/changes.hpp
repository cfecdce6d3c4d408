#pragma once

#include <map>

#include "io/config/config.hpp"

namespace poisson3d::library {

/// What one solve changes in its config. See the public `Changes`.
struct Variation {
  std::map<std::string, double> potentials{}, charges{};
  std::optional<SharedArray> points{}, density{};

  bool is_empty() const { return potentials.empty() && charges.empty() && !points && !density; }
};

/// A config's sources with a variation, and what it takes to say so in its YAML.
struct Varied {
  Sources sources;
  std::vector<std::string> settings{};
  std::vector<std::string> more_sources{};
  /// Those that `more_sources` names, in its order, if a file can hold them.
  std::vector<std::pair<std::string, std::shared_ptr<const io::GivenArray>>> arrays{};
};

/// `gpu` is the back end's. Throws an `InputError` for a variation that does not fit.
Varied vary(const io::Config& config, const Variation& variation, std::optional<int> gpu);

/// From a potential on all of the grid's nodes, and those of the electrodes by name. Throws an
/// `InputError` if they are not finite.
Guess guess_from(const Structure& structure, const SharedArray& potential,
                 const std::map<std::string, double>& electrodes);

}  // namespace poisson3d::library
