#include <algorithm>
#include <random>

#include "tests/support/assembled.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/difference.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

struct Stepped {
  std::vector<double> x, r;
  std::vector<float> rounded_r;
  Totals curvature, advance;
};

/// Both passes of a step of CG over random fields, on all rows or on some inner ones.
Stepped step(Backend& backend, const std::string& yaml, bool on_all_rows) {
  const Assembled<double> assembled(backend, config_of(yaml).problem, Remainder::dropped);
  const System<double>& system = assembled.system;
  const Domain domain = on_all_rows ? system.domain : system.domain.planes(2, 7).part(1, 3, 14);
  std::mt19937 engine(1);
  const auto random_field = [&]<class T>(T most) {
    std::vector<T> values(static_cast<std::size_t>(system.layout().box.size()));
    std::ranges::generate(values, [&] { return most * static_cast<T>(engine() % 1000) / 999; });
    Field<T> field(backend, system.layout());
    field.write(system.layout().box, values);
    return field;
  };
  const Field<float> p = random_field(1.0F);
  const Field<float> q = random_field(1.0F);
  Field<float> rounded_r = random_field(1.0F);
  Field<double> x = random_field(2.0);
  Field<double> r = random_field(3.0);
  const Totals curvature = backend.run(
      domain, Curvature<UniformOperator, double, float>{system.uniform, q.view(), p.view()});
  const Totals advance = backend.run(
      domain, Advance<UniformOperator, double, float>{system.uniform, 0.7, 0.3, p.view(), x.view(),
                                                      r.view(), rounded_r.view()});
  return {x.read(), r.read(), rounded_r.read(), curvature, advance};
}

// The CPU fuses its products with their sums, so the two round differently.
TEST_CASE("the GPU's tuned step of CG agrees with the CPU's generic loop", "[.][gpu]") {
  const std::string nodes =
      GENERATE("[98, 17, 9]", "[129, 20, 12]", "[131, 19, 23]", "[260, 16, 9]");
  const std::string walls =
      GENERATE("0", "periodic", "{x: periodic}", "{y_min: insulating}", "open");
  const bool on_all_rows = GENERATE(true, false);
  const std::string yaml = "grid: {nodes: " + nodes + "}\nscreening_length: 9\nboundary: " + walls;
  CAPTURE(yaml, on_all_rows);
  const std::unique_ptr<Backend> cpu = make_cpu_backend();
  const Stepped expected = step(*cpu, yaml, on_all_rows);
  const Stepped found = step(backend(), yaml, on_all_rows);
  CHECK(largest_difference(found.x, expected.x) < 2e-15);
  CHECK(largest_difference(found.r, expected.r) < 2e-15);
  CHECK(largest_difference(found.rounded_r, expected.rounded_r) < 3e-7);
  CHECK(std::fabs(found.curvature.total() - expected.curvature.total()) < 1e-10);
  for (int i = 0; i < 2; ++i) {
    CHECK_THAT(found.advance.sum[i], WithinRel(expected.advance.sum[i], 1e-12));
    CHECK_THAT(found.advance.max[i], WithinRel(expected.advance.max[i], 1e-14));
  }
}

}  // namespace
}  // namespace poisson3d::test
