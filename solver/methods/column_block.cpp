#include "solver/methods/column_block.hpp"

namespace poisson3d {
namespace {

constexpr double most_block_bytes = 4.0 * (1 << 30);
/// Fewer would save little time for their memory.
constexpr int fewest_block_columns = 4;
/// Nearer to rounding, only a whole solve can tell that it has stalled.
constexpr double least_block_tolerance = 1e-12;

}  // namespace

template <class Real>
ColumnBlock<Real>::ColumnBlock(const System<Real>& system, std::size_t columns) {
  while (potentials_.size() < columns)
    potentials_.emplace_back(*system.backend, system.layout(), Contents::unset);
}

template <class Real>
std::vector<double> ColumnBlock<Real>::add(const Equations<Real>& equations, const Vector<Real>& u,
                                           int electrode) {
  const System<Real>& system = equations.system();
  Backend& backend = equations.backend();
  backend.run(system.domain,
              Round<Real>{u.nodes.view(), potentials_.at(electrodes_.size()).view()});
  electrodes_.push_back(electrode);
  const std::size_t count = electrodes_.size();

  Vector<Real> r{Field<Real>(backend, system.layout(), Contents::unset), u.electrodes};
  Field<float> rounded_r(backend, system.layout(), Contents::unset);
  constexpr double usual_size = 1e-7;
  const double scale = equations.residual(u, &r, inverse_scale(usual_size), rounded_r.view()).scale;

  const std::vector<ContactSums> flows = equations.electrode_flows(u, true);
  const Domain nodes = Domain::over(system.layout(), system.domain.box);
  std::vector<double> charges;
  for (std::size_t first = 0; first < count; first += 3) {
    const auto column = [&](std::size_t i) {
      return potentials_[smaller(first + i, count - 1)].view();
    };
    const Totals products = system.team().merge(
        backend.run(nodes, ThreeProducts{rounded_r.view(), {column(0), column(1), column(2)}}));
    for (std::size_t i = first; i < smaller(first + 3, count); ++i)
      charges.push_back(flows[electrodes_[i]].flow - products.sum.at(i - first) / scale);
  }
  return charges;
}

int most_block_columns(const Structure& solved, const Settings& settings) {
  if (!settings.may_keep_columns || settings.method != Method::multigrid ||
      settings.precision != Precision::float64 || settings.stop != Stop::max_error ||
      settings.tolerance < least_block_tolerance)
    return 0;
  const double each = sizeof(float) * static_cast<double>(solved.grid.box().size());
  const auto count = static_cast<int>(
      smaller(most_block_bytes / each, static_cast<double>(solved.electrodes.size())));
  return count >= fewest_block_columns ? count : 0;
}

Memory column_block_memory(const Footprint& size) {
  return {sizeof(float) * size.nodes * most_block_columns(*size.structure, *size.settings)};
}

template class ColumnBlock<float>;
template class ColumnBlock<double>;

}  // namespace poisson3d
