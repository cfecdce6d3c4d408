#pragma once

// What can be solved, but is likely not what the user meant or not what the grid can resolve. Each
// warning names its cause and its remedy.

#include <set>
#include <string>
#include <vector>

#include "solver/assembly/discretization.hpp"
#include "solver/model/text.hpp"
#include "solver/sampling/charges.hpp"

namespace poisson3d {

using Warnings = std::vector<std::string>;

Warnings warnings_about(const Discretization& discretization);
Warnings warnings_about(const Discretization& discretization, const SpaceCharge& space_charge);
/// Other than those about their space charge, whose sums are `moments`.
Warnings warnings_about(const Discretization& discretization, const Sources& sources,
                        const Moments& moments);

Warnings warnings_about_capacitance(const Discretization& discretization);

/// A shape that the user listed.
struct ListedShape {
  std::string label;
  ShapePtr shape;
  /// Entries with equal values are of the same stuff, so one can stand for another.
  std::array<double, 2> values{};
};

/// Keeps the first of many warnings of one kind, and says how many more there are.
class FirstOfMany {
 public:
  explicit FirstOfMany(Warnings& warnings) : warnings_(&warnings) {}
  FirstOfMany(const FirstOfMany&) = delete;
  FirstOfMany& operator=(const FirstOfMany&) = delete;

  void add(const std::string& warning) {
    if (++count_ <= most_shown) warnings_->push_back(last_ = warning);
    if (count_ > most_shown)
      warnings_->back() =
          last_ + "; the same holds for " + std::to_string(count_ - most_shown) + " more";
  }

 private:
  static constexpr Index most_shown = 5;

  Warnings* warnings_;
  Index count_ = 0;
  std::string last_;
};

// resolution.cpp
/// Whether an electrode, a screening length or a dataset is too fine for the grid to see at all.
bool misses_a_part(const Discretization& discretization);
void warn_of_no_free_node(const Discretization& discretization, Warnings& warnings);
void warn_of_thin_electrodes(const Discretization& discretization, Warnings& warnings);
void warn_of_lost_film(Warnings& warnings);
void warn_of_fine_dataset(const Structure& stated, Warnings& warnings);
void warn_of_short_screening(const Scene& scene, Warnings& warnings);

// placement.cpp
void warn_of_parts_outside(const Structure& stated, const std::vector<ListedShape>& list,
                           Warnings& warnings);
void warn_of_cut_off_shapes(const Structure& stated, const std::vector<ListedShape>& list,
                            Warnings& warnings);
void warn_of_clipping(const Structure& stated, const std::vector<ListedShape>& list,
                      Warnings& warnings);
void warn_of_drawn_out_bodies(const Structure& stated, Warnings& warnings);
void warn_of_undone_properties(const Scene& scene, Warnings& warnings);
void warn_of_swallowed_charges(const Scene& scene, const SpaceCharge& space_charge,
                               Warnings& warnings);

// clashes.cpp
/// Each is an electrode and the side of a fixed wall that it touches at another potential.
std::set<std::array<int, 2>> electrodes_touching_walls(const Discretization& discretization,
                                                       const Sources& sources);
/// The electrodes that share an edge, and have different potentials there.
std::vector<Seams::Pair> clashing_seams(const Discretization& discretization,
                                        const Sources& sources);
void warn_of_clashes(const Discretization& discretization, const Sources& sources,
                     Warnings& warnings);

// open_walls.cpp
void warn_of_open_walls(const Discretization& discretization, const Sources& sources,
                        const Moments& moments, Warnings& warnings);

inline std::string label_of(const Electrode& electrode) {
  return "electrode '" + electrode.name + "'";
}

/// "the grid misses the part of OWNER at (0, 0, 0) and 2 more".
inline std::string missed_parts_text(const std::string& owner, const std::vector<Vec3>& parts) {
  const std::string more =
      parts.size() > 1 ? " and " + std::to_string(parts.size() - 1) + " more" : "";
  return "the grid misses the part of " + owner + " at " + point_text(parts.front()) + more;
}

}  // namespace poisson3d
