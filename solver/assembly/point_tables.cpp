#include "solver/assembly/point_tables.hpp"

#include "solver/core/errors.hpp"
#include "solver/model/text.hpp"

namespace poisson3d {

SceneRulers::SceneRulers(Backend& backend, const Scene& scene) {
  for (int axis = 0; axis < 3; ++axis) {
    const Axis& along = scene.stated.grid[axis];
    if (!along.is_even()) coordinates_[axis] = Field<double>(backend, along.coordinates());
    rulers_.axes[axis] = {along.start(),
                          along.length(),
                          along.tolerance(),
                          along.cells(),
                          scene.stated.is_periodic(axis),
                          scene.window.lo[axis],
                          coordinates_[axis].view()};
  }
}

void for_each_batch_of_rows(Backend& backend, const SharedArray& table,
                            const std::function<void(Field<double>&, Index)>& use) {
  // A GPU needs many rows to be busy, and a CPU's should stay in its cache.
  const Index most = backend.is_gpu() ? 1 << 22 : 1 << 16;
  for (Index first = 0; first < table.shape[0]; first += most) {
    const Index count = smaller(most, table.shape[0] - first);
    Field<double> rows(backend, table_layout(count, static_cast<int>(table.shape[1])),
                       Contents::unset);
    copy_in(backend, table.rows(first, count), rows.layout().box, rows);
    use(rows, first);
  }
}

Vec3 point_in_row(const Scene& scene, std::span<const double> row, Index number,
                  const std::string& place) {
  const auto name = [&] { return "row " + std::to_string(number); };
  if (!std::ranges::all_of(row, [](double value) { return std::isfinite(value); }))
    throw InputError(place, name() + " holds a value that is NaN or infinite", "remove that row");
  const Vec3 point{row[0], row[1], row[2]};
  if (const std::optional<Vec3> inside = scene.stated.inside(point)) return *inside;
  throw InputError(place, name() + ", at " + point_text(point) + ", is outside the grid",
                   extent_text(scene.stated.grid));
}

void refuse_rows(const Scene& scene, const Field<double>& rows, Index first,
                 const std::string& place) {
  const std::vector<double> values = rows.read();
  const Int3 extents = rows.layout().box.extents();
  for (Index row = 0; row < extents[1]; ++row)
    point_in_row(scene, std::span(values).subspan(row * extents[0], extents[0]), first + row,
                 place);
  throw InputError(place, "a row is too far outside the grid, or its charge overflows",
                   extent_text(scene.stated.grid));
}

}  // namespace poisson3d
