#include "io/result/writer.hpp"

#include <algorithm>
#include <future>
#include <numeric>

#include "io/result/arrays.hpp"
#include "io/result/shapes.hpp"
#include "io/result/tables.hpp"
#include "solver/core/chunks.hpp"

namespace poisson3d::io {
namespace {

using hdf5::Array;
using hdf5::Group;
using hdf5::Shape;

Array write_axis(const Group& group, const Config& config, int axis) {
  Array scale =
      group.create_scale(axis_names.at(axis), config.problem.structure.grid[axis].coordinates());
  scale.set("units", config.length_unit);
  return scale;
}

/// NeXus's attributes, by which H5Web knows what to draw.
void mark_plottable(const Group& group, const std::vector<Quantity>& quantities, hdf5::Texts axes) {
  if (quantities.empty()) return;
  const Quantity signal = std::ranges::min(quantities);
  if (traits_of(signal).components > 1) axes.emplace_back(".");
  group.set("NX_class", std::string("NXdata"));
  group.set("signal", name_of(signal));
  group.set("axes", axes);
}

/// An array of one quantity, whose axes are given by their scales.
class QuantityArray {
 public:
  QuantityArray(const Group& group, const std::string& name, Quantity quantity,
                std::vector<const Array*> scales, const Config& config, bool is_unit)
      : is_vector_(traits_of(quantity).components > 1), is_kept_(config.output.is_kept) {
    Array component;
    if (is_vector_) {
      component =
          group.has("component")
              ? group.array("component")
              : group.create_scale("component", hdf5::Texts(axis_names.begin(), axis_names.end()));
      scales.push_back(&component);
    }
    Shape shape(scales.size());
    std::ranges::transform(scales, shape.begin(),
                           [](const Array* scale) { return scale->shape().front(); });
    Shape chunk = shape;
    for (std::uint64_t& extent : chunk) extent = std::min<std::uint64_t>(extent, 256);
    if (scales.size() - (is_vector_ ? 1 : 0) == 3) chunk.front() = 1;
    const hdf5::Type real =
        config.settings.precision == Precision::float32 ? hdf5::Type::float32 : hdf5::Type::float64;
    array_ = group.create_array(name, quantity == Quantity::conductor ? hdf5::Type::int32 : real,
                                shape, config.output.compression, chunk);
    for (unsigned axis = 0; axis < scales.size(); ++axis) array_.attach_scale(axis, *scales[axis]);
    describe(array_, unit_of(quantity, {config.length_unit}, is_unit),
             traits_of(quantity).long_name);
  }

  void write(Shape start, Shape count, const Samples& samples) const {
    if (!is_kept_) return;
    if (is_vector_) {
      start.push_back(0);
      count.push_back(3);
    }
    constexpr std::array types{hdf5::Type::float64, hdf5::Type::float32, hdf5::Type::int32};
    array_.write(
        start, count, types.at(samples.index()),
        std::visit([](const auto& values) -> const void* { return values.data(); }, samples));
  }

 private:
  bool is_vector_, is_kept_;
  Array array_;
};

class SliceWriter {
 public:
  SliceWriter(const Group& slices, const SliceRequest& slice, const Config& config, bool is_unit)
      : slice_(&slice),
        is_unit_(is_unit),
        quantities_(slice.quantities),
        config_(&config),
        pieces_(pieces_of(slice, config.problem.structure.grid)),
        group_(slices.create_group(slice.name)),
        rows_(write_axis(group_, config, axes_across(slice.axis)[1])),
        columns_(write_axis(group_, config, axes_across(slice.axis)[0])) {
    const auto [fast, slow] = axes_across(slice.axis);
    group_.set("normal", std::string(axis_names.at(slice.axis)));
    if (is_unit) std::erase(quantities_, Quantity::density);
    mark_plottable(group_, quantities_, {axis_names.at(slow), axis_names.at(fast)});
    group_.create_array("position", {slice.position}, {}).set("units", config.length_unit);
  }

  void write(Solution& solution) {
    for (const Quantity quantity : quantities_) {
      const QuantityArray array(group_, name_of(quantity), quantity, {&rows_, &columns_}, *config_,
                                is_unit_);
      for (const SlicePiece& piece : pieces_) {
        solution.sample(quantity, piece.section, samples_);
        array.write(piece.start(), piece.count(), samples_);
      }
    }
  }

  void write_frames(Solution& solution, Frames& frames, std::size_t index, Index last) {
    const std::vector<Quantity> quantities = Frames::framed(*slice_);
    if (quantities.empty()) return;
    std::vector<Index> iterations = frames.iterations(index);
    std::erase(iterations, last);
    iterations.push_back(last);
    const Array scale =
        group_.create_scale("iteration", {iterations.begin(), iterations.end()}, hdf5::Type::int64);
    for (std::size_t q = 0; q < quantities.size(); ++q) {
      const QuantityArray array(group_, name_of(quantities[q]) + "_frames", quantities[q],
                                {&scale, &rows_, &columns_}, *config_, false);
      for (std::size_t frame = 0; frame < iterations.size(); ++frame) {
        for (const SlicePiece& piece : pieces_) {
          if (iterations[frame] == last) {
            solution.sample(quantities[q], piece.section, samples_);
          } else {
            frames.load(index, frame, q, piece, samples_);
          }
          array.write(piece.start(frame), piece.count(1), samples_);
        }
      }
    }
  }

 private:
  const SliceRequest* slice_;
  bool is_unit_;
  std::vector<Quantity> quantities_;
  const Config* config_;
  std::vector<SlicePiece> pieces_;
  Group group_;
  Array rows_, columns_;
  Samples samples_;
};

}  // namespace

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
    const Group slices = root_.create_group("slices");
    for (std::size_t i = 0; i < config_->output.slices.size(); ++i) {
      SliceWriter writer(slices, config_->output.slices[i], *config_, false);
      writer.write(solution);
      writer.write_frames(solution, frames, i, iteration);
    }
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
    const Group slices = group.create_group("slices");
    for (const SliceRequest& slice : config_->output.slices)
      SliceWriter(slices, slice, *config_, true).write(solution);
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
