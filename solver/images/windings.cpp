#include "solver/images/windings.hpp"

namespace poisson3d {

// A piece that meets itself at another level winds round the axis.
std::map<int, float> levels_across_seams(const std::vector<Seam>& seams, int axis) {
  std::map<int, std::vector<std::pair<int, float>>> rises;
  for (const Seam& seam : seams) {
    const float rise = seam.axis == axis ? 1 : 0;
    rises[seam.upper].emplace_back(seam.lower, rise);
    rises[seam.lower].emplace_back(seam.upper, -rise);
  }
  std::map<int, float> levels;
  for (const auto& start : rises) {
    if (!levels.try_emplace(start.first, 0).second) continue;
    std::vector<int> piece{start.first};
    bool winds = false;
    for (std::size_t next = 0; next < piece.size(); ++next) {
      const float own = levels[piece[next]];
      for (const auto& [other, rise] : rises[piece[next]]) {
        const auto [found, is_new] = levels.try_emplace(other, own + rise);
        if (is_new) piece.push_back(other);
        winds = winds || found->second != own + rise;
      }
    }
    for (const int part : winds ? piece : std::vector<int>())
      levels[part] = std::numeric_limits<float>::quiet_NaN();
  }
  return levels;
}

}  // namespace poisson3d
