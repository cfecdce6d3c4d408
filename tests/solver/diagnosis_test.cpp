// The problems that assembly refuses, and those that it warns of.

#include "tests/support/catch.hpp"
#include "tests/support/solve.hpp"

namespace poisson3d::test {
namespace {

const std::string cube = "grid: {nodes: 11, size: 1}\n";

TEST_CASE("problems with no answer are refused at their place") {
  const auto [more, place, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"permittivity: 0", "2:15", "0 everywhere"},
      {"permittivity: -1", "2:15", "0 or above"},
      {"permittivity: 'x - 0.5'", "2:15", "is -0.5 at (0, 0, 0)"},
      {"permittivity: 'z'", "2:15", "is 0 at (0, 0, 0)"},
      {"permittivity: 'sqrt(0.9 - y)'", "2:15", "NaN"},
      {"materials: [{permittivity: '0.5 - z', box: {min: 0.2, max: 0.8}}]", "2:28",
       "permittivity is"},
      {"materials: [{permittivity: 2, box: {min: 0, max: [1, 1, 0]}}]", "2:36",
       "only an electrode or a surface_density may be a sheet"},
      {"materials: [{permittivity: 1e25, sphere: {center: 0.5, radius: 0.3}}]", "2:28",
       "from 1 to 1e+25"},
      {"permittivity: 'x < 0.5 ? 1 : 1e-25'", "2:15", "more than 1e24"},
      {"boundary: {x_min: periodic}", "2:19", "x_min is periodic but x_max is not"},
      {"boundary: {all: periodic, y_max: open}", "2:34", "y_min is periodic"},
      {"boundary: {z: {robin: {a: 1, b: -1}}}", "2:15", "indefinite"},
      {"boundary: {z: {robin: {a: 0, b: 0}}}", "2:23", "says nothing"},
      {"boundary: {z: {potential: 1 / x}}", "2:27", "inf at (0, 0, 0)"},
      {"boundary: {z: {open: {center: [0, 0, 1]}}}", "2:15", "open wall z_max"},
      {"electrodes: [{name: far, potential: 1, sphere: {center: 5, radius: 1}}]", "2:14",
       "misses electrode 'far'"},
      {"electrodes: [{name: dot, potential: 1, sphere: {center: 0.55, radius: 0.01}}]", "2:14",
       "no grid line meets it"},
      {"electrodes:\n- {name: a, potential: 1, box: {min: 0.2, max: 0.5}}\n- {name: b, charge: 1, "
       "box: {min: 0.4, max: 0.7}}",
       "4:3", "'a' and 'b' overlap"},
      {"electrodes:\n- {name: a, potential: 1, box: {min: 0, max: [1, 1, 0.55]}}\n- {name: b, "
       "potential: 0, box: {min: [0, 0, 0.55], max: 1}}",
       "4:3", "'a' and 'b' overlap or touch"},
      {"sources: [{charge: 1, at: [0, 0, 1.1]}]", "2:27", "outside the grid"},
      {"sources: [{density: 1 / (x - 0.5)}]", "2:21", "inf at (0.5, 0.1, 0.1)"},
      {"electrodes:\n- {name: a, potential: 1, sphere: {center: 0.32, radius: 0.22}}\n- {name: b, "
       "potential: 0, sphere: {center: 0.57, radius: 0.22}}",
       "4:3", "overlap"},
      {"boundary: insulating\nmaterials: [{screening_length: 1, box: {min: 0.25, max: "
       "0.75}}]\nelectrodes: [{charge: 1, box: {min: 0.15, max: 0.85}}]",
       "1:1", "net charge"},
      {"exact: log(x)", "2:8", "-inf at (0, 0, 0)"},
      {"output: {probes: {p: [2, 0, 0]}}", "2:22", "probe 'p'"},
      {"output: {slices: {s: {y: -0.1}}}", "2:26", "slice 's'"},
      {"boundary: insulating\nsources: [{charge: 1, at: 0.5}]", "3:10", "neutralize"},
      {"boundary: periodic\nsources: [{charge: 1, at: 0.5}, {charge: -0.97, at: 0.2}]", "3:10",
       "net charge of 0.03"},
  }));
  CHECK_THAT(refusal(cube + more), holds("test.yaml:" + place) && holds(cause));
}

TEST_CASE("what the grid resolves badly draws a warning that names it") {
  const auto [more, warning] = GENERATE(table<std::string, std::string>({
      {"sources: [{charge: 1, at: [0, 0.5, 0.5]}]", "on the fixed wall x_min"},
      {"sources: [{charge: 1, at: 0.5}]\nelectrodes: [{name: e, potential: 0, sphere: {center: "
       "0.5, radius: 0.2}}]",
       "inside electrode 'e'"},
      {"electrodes:\n- {name: a, potential: 1, box: {min: 0.2, max: [0.8, 0.8, 0.52]}}\n- {name: "
       "b, potential: 0, box: {min: [0.2, 0.2, 0.57], max: 0.8}}",
       "'a' and 'b' has no node"},
      {"electrodes: [{name: s, potential: 1, box: {min: [0.2, 0.2, 0.05], max: [0.8, 0.8, 0.05]}}]",
       "'s' is a sheet between node planes"},
      {"electrodes: [{name: w, potential: 1, cylinder: {from: [0.5, 0.5, 0.2], to: [0.5, 0.5, "
       "0.8], radius: 0.01}}]",
       "'w' has a wire"},
      {"electrodes: [{name: e, potential: 0, box: {min: 0.05, max: 0.95}}]", "no free node"},
      {"electrodes: [{name: e, potential: 1, box: {min: [0.3, 0.3, 0], max: 0.6}}]",
       "'e' touches the fixed wall z_min"},
      {"boundary: open\nelectrodes: [{name: e, potential: 1, box: {min: 0.4, max: [1, 0.6, 0.6]}}]",
       "'e' touches the open wall x_max"},
      {"boundary: open\nsources: [{charge: 1, at: [0.9, 0.5, 0.5]}]", "use 'free_space'"},
      {"boundary: {all: open, x: periodic}", "periodic axis"},
      {"boundary: periodic\nsources: [{charge: 1, at: 0.5}, {charge: -0.99, at: 0.2}]", "removed"},
      {"materials: [{permittivity: 2, sphere: {center: 5, radius: 1}}]",
       "materials.0 lies outside"},
      {"neutralize: true", "adds nothing"},
      {"boundary: {x: periodic}\nmaterials: [{name: rib, permittivity: 5, box: {min: [-0.1, 0, 0], "
       "max: [0.1, 1, 1]}}]",
       "material 'rib' reaches across the periodic wall x_min"},
      {"boundary: {y: periodic}\nsources: [{density: 1, sphere: {center: [0.5, 0.9, 0.5], radius: "
       "0.2}}]",
       "sources.0 reaches across the periodic wall y_max"},
      {"boundary: {z: periodic}\nelectrodes: [{name: e, potential: 0, outside: {sphere: {center: "
       "[0.5, 0.5, 0.8], radius: 0.3}}}]",
       "electrode 'e' reaches across the periodic wall z_max"},
      {"boundary: {all: insulating, z: open}", "between the facing mirror planes on x"},
      {"boundary: {all: open, z_min: 1}", "beside z_min, whose value is not 0"},
      {"boundary: {all: open, z_min: 0}\nelectrodes: [{potential: 1, sphere: {center: 0.5, radius: "
       "0.2}}]",
       "open walls are near enough to matter"},
      {"boundary: open\nelectrodes:\n- {potential: 1, sphere: {center: [0.5, 0.5, 0.3], radius: "
       "0.12}}\n"
       "- {potential: 0, sphere: {center: [0.5, 0.5, 0.7], radius: 0.12}}",
       "open walls are near enough to matter"},
      {"boundary: open\nsources: [{charge: 1, at: [0.3, 0.5, 0.5]}, {charge: -1, at: [0.7, 0.5, "
       "0.5]}]",
       "open walls are near enough to matter"},
      {"screening_length: 1\nmaterials:\n- {name: stern, screening_length: none, sphere: {center: "
       "0.5, radius: 0.4}}\n"
       "- {name: ion, permittivity: 2, sphere: {center: 0.5, radius: 0.2}}",
       "material 'ion' covers material 'stern' and has no 'screening_length'"},
      {"materials:\n- {permittivity: 2, box: {min: 0, max: 0.6}}\n- {screening_length: 1, box: "
       "{min: 0.5, max: 1}}",
       "materials.1 covers materials.0 and has no 'permittivity'"},
      {"screening_length: 0.05", "the screening length, 0.05, is under a cell of 0.1"},
      {"materials: [{name: m, screening_length: 0.01, box: {min: 0, max: 0.5}}]",
       "screening length of material 'm'"},
      {"electrodes: [{name: e, potential: 1, union: [{sphere: {center: 0.3, radius: 0.15}}, {box: "
       "{min: 0.72, max: 0.78}}]}]",
       "the grid misses the part of electrode 'e' at (0.75, 0.75, 0.75)"},
      {"materials: [{permittivity: 2, union: [{box: {min: 0, max: 0.5}}, {sphere: {center: 5, "
       "radius: 1}}]}]",
       "the grid misses the part of materials.0 at (5, 5, 5)"},
      {"boundary: {x: periodic}\nsources: [{charge: 1, at: [1, 0.5, 0.5]}]\nelectrodes: [{name: e, "
       "potential: 0, box: {min: [0, 0.2, 0.2], max: 0.7}}]",
       "inside electrode 'e'"},
  }));
  CHECK_THAT(warnings_of(cube + more), holds(warning));
}

TEST_CASE("an axis along which nothing varies is pointed to its insulating walls") {
  CHECK_THAT(warnings_of("grid: {nodes: [9, 2, 9]}"), holds("'y: insulating'"));
  CHECK_THAT(warnings_of("grid: {nodes: [9, 2, 9]}"), holds("give y one node"));
  const Solved run(
      "grid: {nodes: [33, 2, 33], size: 1}\nboundary: {y: insulating}\n"
      "sources: [{density: 2*pi^2*sin(pi*x)*sin(pi*z)}]");
  CHECK_THAT(run.analysis().max.value, WithinAbs(1.000804, 1e-6));
}

TEST_CASE("a curved body is accepted up to the limit of contrast") {
  const std::string permittivity = GENERATE("1e16", "1e23", "1e-23");
  CHECK(refusal("grid: {nodes: 9}\nmaterials: [{sphere: {center: 4, radius: 2}, permittivity: " +
                permittivity + "}]") == "accepted");
}

TEST_CASE("sound problems draw no warning") {
  const std::string more = GENERATE(
      "electrodes: [{potential: 0, box: {min: [0.3, 0.3, 0], max: 0.6}}]",
      "electrodes: [{potential: 1, box: {min: [0.2, 0.2, 0.5], max: [0.8, 0.8, 0.5]}}]",
      "boundary: insulating\nelectrodes: [{potential: 1, sphere: {center: 0.5, radius: "
      "0.2}}]\nsources: [{charge: 1, at: 0.1}]",
      "boundary: {all: open, x_min: insulating}\nsources: [{charge: 1, at: [0, 0.5, 0.5]}]",
      "boundary: {all: {open: {center: [0.8, 0.5, 0.5]}}}\nsources: [{charge: 1, at: [0.8, 0.5, "
      "0.5]}]",
      "boundary: {x: periodic}\nmaterials: [{permittivity: 2, box: {min: [-9, 0, 0], max: [9, 1, "
      "0.5]}}]",
      "boundary: {x: periodic}\nmaterials:\n- {permittivity: 2, sphere: {center: [0.1, 0.5, 0.5], "
      "radius: 0.3}}\n"
      "- {permittivity: 2, sphere: {center: [1.1, 0.5, 0.5], radius: 0.3}}",
      "boundary: {x: periodic}\nelectrodes: [{potential: 1, cylinder: {from: [-1, 0.5, 0.5], to: "
      "[2, 0.5, 0.5], radius: 0.2}}]",
      "boundary: open\nelectrodes: [{potential: 1, sphere: {center: 0.5, radius: 0.35}}]",
      "materials:\n- {permittivity: 2, box: {min: 0, max: 0.5}}\n- {screening_length: 1, box: "
      "{min: 0.5, max: 1}}",
      "boundary: periodic\nsources: [{charge: 1, at: 1.5}, {density: -1}]\noutput: {probes: {p: "
      "-7.3}}");
  CHECK(warnings_of(cube + more).empty());
}

}  // namespace
}  // namespace poisson3d::test
