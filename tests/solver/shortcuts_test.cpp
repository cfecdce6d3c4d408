// The ways that save time or memory must give what the long way does.

#include <fmt/format.h>

#include "solver/methods/band.hpp"
#include "tests/support/assembled.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

// A permittivity that might vary rules out the band, the uniform parts and the few planes of links.
void check_small_device(const std::string& yaml) {
  CAPTURE(yaml);
  const Assembled<double> assembled(backend(), config_of(yaml).problem, Remainder::dropped);
  CHECK(BandShape::of(assembled.system, sizeof(float)));
  const Solved quick(yaml);
  const Solved plain(yaml, {"permittivity='z < 1e9 ? 1 : 2'"});
  REQUIRE(quick.outcome().status == Status::converged);
  CHECK(quick.last().iteration <= plain.last().iteration + 1);
  CHECK(relative_difference(quick.volume(), plain.volume()) < 2e-8);
  CHECK(std::fabs(quick.analysis().energy / plain.analysis().energy - 1) < 1e-7);
}

TEST_CASE("a small device in a large box is solved as any other", "[backend][heavy]") {
  const std::string device = GENERATE(
      "electrodes: [{potential: 1, box: {min: [20, 20, 30], max: [70, 40, 30]}}]",
      "boundary: {x: periodic, z: periodic}\nscreening_length: 30\n"
      "electrodes: [{potential: 1, box: {min: [0, 20, 30], max: [70, 40, 30]}}]",
      "boundary: {y: periodic}\nelectrodes: [{potential: 1, box: {min: [9, -1, 31.5], max: [40, "
      "99, 33]}}]",
      "boundary: {z_max: 2}\nelectrodes: [{potential: 0, box: {min: 0, max: [30, 20, 4.5]}}]",
      "boundary: {z_max: 2}\nelectrodes: [{charge: 3, sphere: {center: [50, 52, 55], radius: "
      "5.3}}]",
      "boundary: {x: periodic, y: periodic, z_max: 1}\n"
      "materials: [{permittivity: 3.9, box: {min: 0, max: [100, 61, 5.2]}}]",
      "sources: [{charge: 1, at: 20}]\n"
      "materials: [{permittivity: 50, sphere: {center: 31.2, radius: 7}}]");
  check_small_device("grid: {nodes: [101, 62, 65]}\n" + device);
}

TEST_CASE("so is one in cells that pair along two axes alone", "[backend][heavy]") {
  check_small_device(
      "grid: {nodes: 66, spacing: [3, 1, 1]}\n"
      "electrodes: [{potential: 1, sphere: {center: [99, 30, 30], radius: 6.5}}]");
}

TEST_CASE("so is one in a box that a GPU takes in parts", "[.][gpu]") {
  check_small_device(
      "grid: {nodes: 331}\nelectrodes: [{potential: 1, sphere: {center: 150.2, radius: 40}}]");
}

TEST_CASE("one medium with electrodes takes under 70 bytes a node", "[backend]") {
  const io::Config config = config_of(
      "grid: {nodes: 1025}\nelectrodes: [{potential: 1, box: {min: [256, 256, 512], max: [768, "
      "768, 512]}}]");
  CHECK(Plan::of(config.problem, config.settings).memory.backend < 70 * std::pow(1025, 3));
}

void check_block(const std::string& more, const std::string& output, const std::string& last) {
  CAPTURE(more, output, last);
  io::Config config = config_of(fmt::format(R"(
grid: {{nodes: 19}}
output: {}
electrodes:
  - {{name: a, potential: 1, sphere: {{center: 4.2, radius: 2.1}}}}
  - {{name: b, potential: 0, box: {{min: [8, 2, 3], max: [16, 7, 3]}}}}
  - {{name: c, potential: 0, box: {{min: [8, 2, 3.4], max: [12, 7, 5]}}}}
  - {{name: d, potential: 0, cylinder: {{from: [2, 14, 4], to: [15, 15, 6], radius: 0.1}}}}
  - {{name: e, {}: 0, sphere: {{center: 14, radius: 2.5}}}}
{})",
                                            output, last, more));
  const Solved block(config);
  config.settings.may_keep_columns = false;
  config.settings.tolerance = 1e-12;
  const Solved whole(config);
  CHECK(block.job().solver().block_size() == 5);
  CHECK(whole.job().solver().block_size() == 0);
  const auto found = block.capacitance();
  const auto expected = whole.capacitance();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t j = 0; j < expected.size(); ++j)
      CHECK(std::fabs(found[i][j] - expected[i][j]) <
            1e-8 * std::sqrt(expected[i][i] * expected[j][j]));
  }
}

TEST_CASE("a block of columns gives the capacitance matrix of whole solves", "[backend]") {
  check_block("", "{capacitance: true}", "charge");
}

TEST_CASE("a block of columns holds with other walls, media and unit potentials",
          "[backend][heavy]") {
  const std::string more =
      GENERATE("", "boundary: insulating", "boundary: free_space",
               "materials: [{permittivity: 12, sphere: {center: [9, 9, 12], radius: 4.3}}]");
  const std::string output =
      GENERATE("{capacitance: true}", "{capacitance: true, unit_potentials: [c]}");
  check_block(more, output, GENERATE("potential", "charge"));
}

}  // namespace
}  // namespace poisson3d::test
