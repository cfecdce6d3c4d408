#include <numeric>

#include "solver/backend/field.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"

namespace poisson3d::test {
namespace {

// A GPU takes the first 32 MiB directly, and later ones through buffers of 4 MiB.
TEST_CASE("the host may change its values as soon as it has written them to a field", "[backend]") {
  const std::unique_ptr<Backend> fresh = make_backend();
  const std::vector<Int3> shapes{{9'000'001, 1, 1}, {5, 1, 1},       {300'000, 1, 1},
                                 {300'001, 1, 1},   {700'000, 1, 1}, {131, 97, 211},
                                 {1 << 20, 1, 1},   {20'000, 1, 1}};
  std::vector<Field<int>> fields;
  fields.reserve(shapes.size());
  for (const Int3 shape : shapes) fields.emplace_back(*fresh, Layout::padded(Box::of(shape)));
  std::vector<int> values;
  const auto fill_for = [&](std::size_t field) {
    values.resize(static_cast<std::size_t>(fields[field].layout().box.size()));
    std::iota(values.begin(), values.end(), static_cast<int>(field));
  };
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fill_for(i);
    // So that the copies wait in a queue.
    for (int repeat = 0; repeat < 200 && fresh->is_gpu(); ++repeat) fields[i].clear();
    fields[i].write(fields[i].layout().box, values);
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fill_for(i);
    CHECK((fields[i].read() == values));
  }
}

}  // namespace
}  // namespace poisson3d::test
