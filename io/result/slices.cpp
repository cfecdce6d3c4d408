#include "io/result/slices.hpp"

#include "io/result/quantity_array.hpp"

namespace poisson3d::io {
namespace {

using hdf5::Array;
using hdf5::Group;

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

void write_slices(const Group& parent, const Config& config, Solution& solution, Frames& frames,
                  Index iteration) {
  const Group slices = parent.create_group("slices");
  for (std::size_t i = 0; i < config.output.slices.size(); ++i) {
    SliceWriter writer(slices, config.output.slices[i], config, false);
    writer.write(solution);
    writer.write_frames(solution, frames, i, iteration);
  }
}

void write_unit_slices(const Group& parent, const Config& config, Solution& solution) {
  const Group slices = parent.create_group("slices");
  for (const SliceRequest& slice : config.output.slices)
    SliceWriter(slices, slice, config, true).write(solution);
}

}  // namespace poisson3d::io
