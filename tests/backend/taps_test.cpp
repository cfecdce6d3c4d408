#include <algorithm>
#include <random>

#include "solver/backend/field.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/difference.hpp"

namespace poisson3d::test {
namespace {

/// The flows of random cells, whose patches are whole, cut short by a wall, or flat. The places
/// that are no cell's hold a 7.
template <class Value>
std::vector<double> random_flows(Backend& backend, int count, int stride) {
  std::mt19937 engine(1);
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  const auto weight = [&] { return static_cast<float>(below(2001) - 1000) / 1000; };
  std::vector<Value> u(500);
  std::ranges::generate(u, weight);

  std::vector<CutCell> cells;
  std::vector<Tap> taps(static_cast<std::size_t>(round_up(count, stride)) * CutCell::most_taps);
  for (int number = 0; number < count; ++number) {
    const int size = std::array{64, 48, 27, 16, 9}.at(below(5));
    const int corners = size > 16 ? 8 : 4;
    const int first_corner = below(size - corners + 1);
    const int first_tap = number / stride * stride * CutCell::most_taps + number % stride;
    CutCell cell{first_tap, size, stride, first_corner + below(corners)};
    for (int i = 0; i < size; ++i) {
      Tap& tap = taps[cell.place_of(i)];
      tap.offset = below(static_cast<int>(u.size()));
      if (i != cell.reference) std::ranges::generate(tap.weight, weight);
    }
    for (int i = 0; i < corners; ++i) {
      CutCell::Corner& corner = cell.corners.at(i);
      corner.tap = first_corner + i;
      if (corner.tap != cell.reference) std::ranges::generate(corner.weight, weight);
    }
    cells.push_back(cell);
  }
  const Field<CutCell> stored_cells(backend, cells);
  const Field<Tap> stored_taps(backend, taps);
  const Field<Value> stored_u(backend, u);
  Field<double> flows(backend, std::vector<double>(taps.size(), 7));
  backend.run(Domain::list(count), FindTapFlows<Value>{stored_cells.view(), stored_taps.view(),
                                                       stored_u.view(), flows.view()});
  return flows.read();
}

TEMPLATE_TEST_CASE("the GPU's tuned flows of cut cells agree with the CPU's generic loop",
                   "[.][gpu]", float, double) {
  const int count = GENERATE(1, 32, 1001);
  const int stride = GENERATE(1, 32);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::vector<double> expected = random_flows<TestType>(*cpu, count, stride);
  const std::vector<double> found = random_flows<TestType>(backend(), count, stride);
  // The flows reach some 100, and their terms are added in another order.
  CHECK(largest_difference(found, expected) <= 1e-12);
}

}  // namespace
}  // namespace poisson3d::test
