#pragma once

// Where nothing fixes the potential, there is a solution only if the charges sum to zero.

#include <functional>
#include <string>
#include <vector>

#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {

struct LooseCharge {
  double net = 0;   ///< In the problem's own unit.
  double part = 0;  ///< Of the absolute charge.
  bool has_volume = true;
};

inline constexpr const char* idle_neutralize_warning =
    "'neutralize' adds nothing, since a wall, an electrode or screening takes up the net charge";

/// Decides whether a uniform background is to take up a net charge. Throws an `InputError` at
/// `place` if not. `name` gives "the potential", or says which one.
inline void accept_background(const LooseCharge& loose, bool neutralize, const std::string& place,
                              const std::function<std::string()>& name,
                              std::vector<std::string>& warnings) {
  constexpr double largest_removable_part = 0.01;    // It is taken for the grid's error.
  constexpr double largest_unremarked_part = 1e-10;  // It is rounding.
  const auto cause = [&] {
    return "nothing fixes " + name() + ", so a net charge of " + number_text(loose.net) + " (" +
           number_text(100 * loose.part) + "% of the absolute charge)";
  };
  if ((!neutralize && loose.part > largest_removable_part) || !loose.has_volume) {
    throw InputError(place, cause() + " has no solution",
                     "balance the charges and the walls' fluxes, give a wall a potential, or add "
                     "'neutralize: true' for a uniform background");
  }
  constexpr std::size_t most_warnings = 4;
  if (!neutralize && loose.part > largest_unremarked_part && warnings.size() < most_warnings)
    warnings.push_back(cause() + " was taken for discretisation error and removed");
}

}  // namespace poisson3d
