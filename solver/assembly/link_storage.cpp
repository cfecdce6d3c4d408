#include "solver/assembly/link_storage.hpp"

namespace poisson3d {
namespace {

enum PlaneKind { first_plane, inner_plane, last_plane, beyond_a_wall, plane_kinds };

bool stores_few_planes(const Structure& structure) {
  return constant_of(structure.permittivity) && structure.materials.empty() &&
         structure.grid[2].has_like_cells() && structure.grid[2].cells() > plane_kinds;
}

PlaneKind kind_of_plane(const Lattice& lattice, int k) {
  const int last = lattice.count[2] - 1;
  if (lattice.periodic[2] || (k > 0 && k < last)) return inner_plane;
  return k == 0 ? first_plane : k == last ? last_plane : beyond_a_wall;
}

}  // namespace

template <class Real>
void lay_constant_background(const Scene& scene, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  const Box stored = system.layout().box;
  const bool has_few_planes = stores_few_planes(scene);
  const Layout links = Layout::padded(
      has_few_planes ? stored.with(2, stored.lo[2], stored.lo[2] + plane_kinds) : stored);
  for (Field<Real>& link : network.link) link = Field<Real>(backend, links);
  if (scene.is_screened()) network.screening = Field<Real>(backend, system.layout());
  network.flags = Field<Flags>(backend, system.layout());
  if (!constant_of(scene.permittivity)) return;

  const NetworkViews<Real> all = network.views();
  const auto lay = [&](const Domain& domain, std::array<View<Real>, 3> link, View<Real> screening) {
    backend.run(
        domain,
        system.spacings
            ? Kernel(LayLinks<GradedOperator, Real>{system.graded_operator(), link, screening})
            : Kernel(LayLinks<UniformOperator, Real>{system.uniform, link, screening}));
  };
  if (!has_few_planes) return lay(system.all_nodes(), all.link, all.screening);
  if (all.screening) lay(system.all_nodes(), {}, all.screening);
  // Each of these planes is laid as if the fields were moved along z to have its place there.
  for (const int k : {0, 1, scene.lattice.count[2] - 1}) {
    const int shift = k - stored.lo[2] - kind_of_plane(scene.lattice, k);
    const Layout moved = Layout::padded(links.box.moved({0, 0, shift}));
    lay(Domain::over(moved, moved.box.with(2, k, k + 1)), all.link, {});
  }
}

template <class Real>
void index_link_rows(const Scene& scene, System<Real>& system) {
  Backend& backend = *system.backend;
  Network<Real>& network = *system.network;
  const Domain rows = rows_of(system.domain);
  if (stores_few_planes(scene)) {
    const Box stored = rows.layout.box;
    std::vector<int> depths;
    for (int k = stored.lo[2]; k < stored.hi[2]; ++k)
      depths.push_back(k - stored.lo[2] - kind_of_plane(scene.lattice, k));
    const Field<int> planes(backend, depths);
    network.own_link_rows = Field<int>(backend, rows.layout, Contents::unset);
    backend.run(Domain::over(rows.layout),
                SpreadOverPlanes{planes.view(), network.own_link_rows.view()});
  } else {
    for (const Field<Real>& link : network.link) system.slabs.exchange(link.view());
    network.own_link_rows = share_rows(backend, system.domain, system.all_nodes().box,
                                       network.link[0], network.link[1], network.link[2]);
  }
  network.under_link_rows = Field<int>(backend, rows.layout);
  backend.run(rows, FindRowsUnder{rows.beyond[lower_side(2)], network.own_link_rows.view(),
                                  network.under_link_rows.view()});
}

double link_bytes(const Footprint& size) {
  const double plane = size.real * size.nodes / (size.share * size.structure->grid[2].cells());
  return 3 * (stores_few_planes(*size.structure) ? int{plane_kinds} * plane : size.field()) +
         2 * sizeof(int) * size.rows;
}

template void lay_constant_background(const Scene&, System<float>&);
template void lay_constant_background(const Scene&, System<double>&);
template void index_link_rows(const Scene&, System<float>&);
template void index_link_rows(const Scene&, System<double>&);

}  // namespace poisson3d
