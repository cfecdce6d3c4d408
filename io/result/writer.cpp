#include "io/result/writer.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "io/result/arrays.hpp"
#include "io/result/quantity_array.hpp"
#include "io/result/shapes.hpp"
#include "io/result/slices.hpp"
#include "io/result/tables.hpp"
#include "solver/core/chunks.hpp"

namespace poisson3d::io {

using hdf5::Array;
using hdf5::Group;

template <class Work>
void ResultWriter::guarded(Work&& work) {
  try {
    work();
  } catch (const hdf5::Failure& failure) {
    draft_.fail(failure.what());
  }
}

ResultWriter::ResultWriter(const std::filesystem::path& path, const Config& config,
                           std::function<bool()> wants_stop)
    : config_(&config),
      wants_stop_(std::move(wants_stop)),
      draft_(config.output.is_kept ? path : std::filesystem::path()) {
  guarded([&] {
    root_ = hdf5::create_file(draft_.path());
    root_.set("format", std::string(result_format));
    root_.set("format_version", format_version_for(config.problem.structure.grid));
    for (int axis = 0; axis < 3; ++axis) write_axis(root_, config, axis);
  });
}

bool ResultWriter::write_solution(Solution& solution, const std::vector<Quantity>& volumes,
                                  Frames& frames, Index iteration) {
  guarded([&] {
    mark_plottable(root_, volumes, {"z", "y", "x"});
    write_volumes(root_, solution, volumes, false);
    write_vtk(volumes);
    write_slices(root_, *config_, solution, frames, iteration);
  });
  return !was_stopped_;
}

bool ResultWriter::write_unit_potential(const std::string& name, Solution& solution) {
  guarded([&] {
    const Group group = (root_.has("unit_potentials") ? root_.group("unit_potentials")
                                                      : root_.create_group("unit_potentials"))
                            .create_group(name);
    std::vector<Quantity> volumes = config_->output.volume;
    std::erase_if(volumes, [](Quantity q) { return !traits_of(q).is_solved; });
    for (int axis = 0; axis < 3 && !volumes.empty(); ++axis) write_axis(group, *config_, axis);
    mark_plottable(group, volumes, {"z", "y", "x"});
    write_volumes(group, solution, volumes, true);
    write_unit_slices(group, *config_, solution);
  });
  return !was_stopped_;
}

void ResultWriter::write_padding(Solution& solution) {
  const Box whole = solution.padded_nodes();
  if (whole == config_->problem.structure.grid.box()) return;
  guarded([&] {
    const Group group = root_.create_group("padding");
    std::vector<Array> scales;
    for (int axis = 2; axis >= 0; --axis) {
      std::vector<double> indices(static_cast<std::size_t>(whole.extent(axis)));
      std::iota(indices.begin(), indices.end(), whole.lo[axis]);
      scales.push_back(group.create_scale(std::string("node_") + axis_names.at(axis), indices,
                                          hdf5::Type::int64));
    }
    const QuantityArray array(group, "potential", Quantity::potential,
                              {&scales.at(0), &scales.at(1), &scales.at(2)}, *config_, false);
    Samples samples;
    for (const Box& chunk : chunks_of(Box::of(whole.extents()))) {
      solution.sample(Quantity::potential, {chunk.moved(whole.lo)}, samples);
      array.write(hdf5::start_of(chunk), hdf5::count_of(chunk), samples);
    }
  });
}

std::string ResultWriter::write_input(const SharedArray& array) {
  std::string name;
  guarded([&] { name = write_given_array(root_, array); });
  return name;
}

void ResultWriter::write_volumes(const Group& group, Solution& solution,
                                 const std::vector<Quantity>& quantities, bool is_unit) {
  std::array<Samples, 2> buffers;
  for (const Quantity quantity : quantities) {
    const std::array scales{group.array("z"), group.array("y"), group.array("x")};
    const QuantityArray array(group, name_of(quantity), quantity,
                              {&scales.at(0), &scales.at(1), &scales.at(2)}, *config_, is_unit);
    // Another thread writes each chunk while the next one is worked out.
    std::future<void> writing;
    std::size_t turn = 0;
    for (const Box& chunk : chunks_of(config_->problem.structure.grid.box())) {
      was_stopped_ = was_stopped_ || (wants_stop_ && wants_stop_());
      if (was_stopped_) break;
      Samples& samples = buffers.at(turn++ % 2);
      solution.sample(quantity, {chunk}, samples);
      if (writing.valid()) writing.get();
      writing = std::async([this, &array, &samples, chunk] {
        array.write(hdf5::start_of(chunk), hdf5::count_of(chunk), samples);
        draft_.start_flush();
      });
    }
    if (writing.valid()) writing.get();
    if (was_stopped_) return;
  }
}

void ResultWriter::write_vtk(const std::vector<Quantity>& volumes) {
  const Grid& grid = config_->problem.structure.grid;
  if (volumes.empty() || !grid.is_regular()) return;
  const Group vtk = root_.create_group("VTKHDF");
  vtk.set("Version", std::vector<Index>{1, 0});
  vtk.set_fixed("Type", "ImageData");
  vtk.set("WholeExtent",
          std::vector<Index>{0, grid[0].cells(), 0, grid[1].cells(), 0, grid[2].cells()});
  const Vec3 origin = grid.each(&Axis::start);
  const Vec3 spacing = grid.each(&Axis::largest_step);
  vtk.set("Origin", std::vector<double>(origin.begin(), origin.end()));
  vtk.set("Spacing", std::vector<double>(spacing.begin(), spacing.end()));
  vtk.set("Direction", std::vector<double>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  const Group points = vtk.create_group("PointData");
  for (const Quantity quantity : volumes)
    points.create_soft_link(name_of(quantity), "/" + name_of(quantity));
}

void ResultWriter::finish(const Summary& summary, const History& history,
                          const std::string& datasets_digest,
                          const std::filesystem::path& elsewhere) {
  guarded([&] {
    write_summary(root_, summary);
    for (const UnitFigures& unit : summary.unit_potentials) {
      const std::string name = "unit_potentials/" + unit.electrode;
      if (root_.has(name)) write_probes(root_.group(name), unit.probes, summary.units, true);
    }
    write_history(root_, history, summary.units);
    write_config(root_, config_->resolved);
    StoredShapes::of(config_->problem.structure).write(root_);
    if (!datasets_digest.empty()) root_.group("input").set("datasets_digest", datasets_digest);
    root_.close_file();
  });
  elsewhere.empty() ? draft_.publish() : draft_.publish_copy(elsewhere);
}

std::filesystem::path without_hdf5_extension(std::filesystem::path path) {
  const std::string extension = path.extension();
  if (extension == ".h5" || extension == ".hdf" || extension == ".hdf5") path.replace_extension();
  return path;
}

std::filesystem::path checkpoint_path(const std::filesystem::path& result) {
  return without_hdf5_extension(result) += ".checkpoint.h5";
}

}  // namespace poisson3d::io
