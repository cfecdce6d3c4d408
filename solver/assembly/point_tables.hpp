#pragma once

// Brings a program's table of points onto a back end, a batch of rows at a time.

#include "solver/backend/exchange.hpp"
#include "solver/sampling/scene.hpp"

namespace poisson3d {

/// Owns the `Rulers` of a scene.
class SceneRulers {
 public:
  SceneRulers(Backend& backend, const Scene& scene);
  const Rulers& view() const { return rulers_; }

 private:
  std::array<Field<double>, 3> coordinates_;
  Rulers rulers_;
};

inline Layout table_layout(Index rows, int columns) {
  return Layout::dense(Box::of({columns, static_cast<int>(rows), 1}));
}

/// Calls `use(rows, first)` for each batch, with the number of its first row.
void for_each_batch_of_rows(Backend& backend, const SharedArray& table,
                            const std::function<void(Field<double>&, Index)>& use);

/// The point of a row, moved into the grid along its periodic and flat axes. Throws an `InputError`
/// if it is outside, or if any number in the row is not finite.
Vec3 point_in_row(const Scene& scene, std::span<const double> row, Index number,
                  const std::string& place);
/// Throws for the first row of a batch that is at fault.
[[noreturn]] void refuse_rows(const Scene& scene, const Field<double>& rows, Index first,
                              const std::string& place);

}  // namespace poisson3d
