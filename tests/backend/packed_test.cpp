#include <algorithm>
#include <random>

#include "solver/system/system.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/difference.hpp"

namespace poisson3d::test {
namespace {

/// Random values on a packed level, whose planes repeat in runs of five.
class Level {
 public:
  Level(Backend& backend, const Domain& domain) : backend_(&backend), domain_(domain) {
    std::mt19937 engine(1);
    const auto unit = [&] { return static_cast<float>(engine() % 1000) / 999; };
    const auto fill = [&]<class T>(Field<T>& field, int run, auto draw) {
      field = Field<T>(backend, domain.layout);
      std::vector<T> plane(static_cast<std::size_t>(domain.box.face(lower_side(2)).size()));
      for (int k = domain.box.lo[2]; k < domain.box.hi[2]; ++k) {
        if ((k - domain.box.lo[2]) % run == 0) std::ranges::generate(plane, draw);
        field.write(domain.box.with(2, k, k + 1), plane);
      }
    };
    fill(r_, 1, unit);
    fill(z_, 1, unit);
    const auto pair = [&] {
      const float low = 0.25F + unit();
      return PackedPair::pack(low, unit());
    };
    fill(xy_, 5, pair);
    fill(z_ground_, 5, pair);
    depths_ = share_rows(backend, domain, domain.box, xy_, z_ground_);
  }

  /// What each kernel leaves in a field of sevens, one after another, and then the tally.
  std::vector<double> results() {
    const PackedOperator op{xy_.view(), z_ground_.view(), {depths_.view()}};
    Field<float> out(*backend_, domain_.layout);
    const Smooth<float> smooth{op, {0.8F}, r_.view(), z_.view(), out.view()};
    std::vector<double> all;
    Totals totals;
    for (const Kernel& kernel :
         {Kernel(Defect<PackedOperator, float>{op, r_.view(), z_.view(), out.view()}),
          Kernel(SmoothZero<float>{op, {0.8F}, r_.view(), out.view()}),
          Kernel(Untallied<Smooth<float>>{smooth}), Kernel(smooth)}) {
      out.write(out.layout().box, std::vector<float>(out.layout().box.size(), 7));
      totals = backend_->run(domain_, kernel);
      std::ranges::copy(out.read(), std::back_inserter(all));
    }
    all.insert(all.end(), {totals.sum[0] / static_cast<double>(domain_.box.size()), totals.max[0]});
    return all;
  }

 private:
  Backend* backend_;
  Domain domain_;
  Field<float> r_, z_;
  Field<std::uint32_t> xy_, z_ground_;
  Field<int> depths_;
};

TEST_CASE("the GPU's tuned passes over a packed level agree with the CPU's generic loop",
          "[.][gpu]") {
  const Int3 nodes = GENERATE(Int3{98, 3, 3}, Int3{128, 9, 17}, Int3{131, 11, 23}, Int3{257, 5, 9});
  const int lo = GENERATE(0, 1);
  const int wall = GENERATE(0, 1);
  const Domain domain = Domain::over(Layout::padded(Box::of(nodes)),
                                     {{lo, wall, lo}, {nodes[0] - wall, nodes[1] - lo, nodes[2]}});
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const std::vector<double> expected = Level(*cpu, domain).results();
  const std::vector<double> found = Level(backend(), domain).results();
  // The GPU divides to two units in the last place.
  CHECK(largest_difference(found, expected) <= 8 * std::numeric_limits<float>::epsilon());
}

}  // namespace
}  // namespace poisson3d::test
