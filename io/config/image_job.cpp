#include "io/config/image_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "io/config/image_phases.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"
#include "solver/images/effective.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

constexpr int most_parts = 64;
constexpr double highest_contrast = 1e12;
constexpr double highest_aspect = 1e3;
/// So small an image takes no time to solve to rounding.
constexpr Index most_voxels_solved_in_full = 1 << 16;
/// The error of a conductivity is about the square of its fields'.
constexpr double tolerance_for_fields = 1e-8;

Tree::Pointer tree_of(const ImageRequest& request) {
  Tree root{Tree::Kind::map, {std::make_shared<const std::string>(request.options.front().place)}};
  for (const auto& [key, yaml, place] : request.options) {
    const Tree::Pointer value = parse_yaml(yaml, place, false);
    root.entries.push_back({key, value->mark, value});
  }
  Tree::Pointer tree = std::make_shared<const Tree>(std::move(root));
  for (const std::string& setting : request.settings) tree = apply_setting(tree, setting);
  return tree;
}

Box whole_of(const InputArray& source) {
  const hdf5::Shape& shape = source.shape();
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) == 0 ||
      std::ranges::max(shape) > most_nodes_on_an_axis) {
    throw InputError(
        source.place(),
        fmt::format("{} has the shape ({}), which is not that of an image", source.name(),
                    fmt::join(shape, ", ")),
        "give two or three axes, indexed (z, y, x), with one label for each voxel and no colours");
  }
  Box box = Box::of({1, 1, 1});
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    box.hi.at(axis) = static_cast<int>(shape.rbegin()[axis]);
  return box;
}

/// "X0:X1,Y0:Y1,Z0:Z1". A range stops before its end, and may leave out either number.
Box read_crop(const Value& value, Box box) {
  std::string text = value.text();
  std::erase(text, ' ');
  std::istringstream ranges(text);
  const Int3 counts = box.hi;
  bool is_sound = true;
  int axis = 0;
  for (std::string range; is_sound && std::getline(ranges, range, ','); ++axis) {
    const std::size_t colon = range.find(':');
    is_sound = axis < 3 && colon != range.npos;
    if (!is_sound) break;
    const auto number = [](const std::string& word, int by_default) {
      return word.empty() ? by_default : parse_number(word).value_or(-1);
    };
    const double from = number(range.substr(0, colon), 0);
    const double to = number(range.substr(colon + 1), counts.at(axis));
    is_sound = from >= 0 && from < to && to <= counts.at(axis) && from == std::floor(from) &&
               to == std::floor(to);
    if (is_sound) box = box.with(axis, static_cast<int>(from), static_cast<int>(to));
  }
  if (is_sound && (axis == 3 || (axis == 2 && counts[2] == 1))) return box;
  value.fail(
      quote(value.text()) + " is not a part of the image",
      fmt::format("the whole is 0:{},0:{},0:{}, along x, y and z; a range stops before its end",
                  counts[0], counts[1], counts[2]));
}

Labels read_conductivities(const Value& value) {
  Labels labels = Labels::read(value, true);
  if (labels.list.size() > Image::most_phases)
    value.fail("there are more values than the limit of 256", "join some labels into ranges");
  double least = infinity;
  double most = 0;
  for (const Label& label : labels.list) {
    if (label.meaning > 0) least = smaller(least, label.meaning);
    most = larger(most, label.meaning);
  }
  if (most > highest_contrast * least)
    value.fail("the values have a contrast of more than 1e12",
               "give 0 for a phase that does not conduct");
  return labels;
}

ImageSettings read_settings(const Keys& root, Int3 voxels, bool keeps_fields) {
  ImageSettings settings;
  const auto chosen = static_cast<int>(root.get("axis", "all").choice({"x", "y", "z", "all"}));
  for (int axis = 0; axis < 3; ++axis) {
    if (chosen == axis || (chosen == 3 && voxels[axis] > 1)) settings.axes.push_back(axis);
  }
  settings.is_periodic = root.get("periodic", "false").boolean();
  settings.parts = static_cast<int>(root.get("subdivide", 1).whole(1, most_parts));
  settings.saves_memory = std::getenv("POISSON3D_SAVE_MEMORY") != nullptr;
  if (keeps_fields) settings.tolerance = tolerance_for_fields;
  if (1.0 * settings.parts * settings.parts * settings.parts *
          static_cast<double>(Box::of(voxels).size()) <=
      most_voxels_solved_in_full)
    settings.tolerance = 1e-12;
  const Keys solver = root.get("solver", "{}").section({"tolerance", "max_iterations"});
  for (const std::optional<Value>& tolerance : {solver.find("tolerance"), root.find("accuracy")}) {
    if (tolerance) settings.tolerance = std::clamp(tolerance->positive(), 1e-13, 0.1);
  }
  settings.max_iterations =
      solver.get("max_iterations", static_cast<double>(settings.max_iterations))
          .whole(1, 1'000'000);
  return settings;
}

void require_room(const InputArray& source, const Box& box, const ImageSettings& settings) {
  double fine = 1;
  for (const int count : box.extents()) fine *= count > 1 ? 1.0 * count * settings.parts : 1;
  const double voxels = 1.0 * box.extent(0) * box.extent(1) * box.extent(2);
  if (voxels <= static_cast<double>(available_host_bytes()) && fine < std::exp2(31) &&
      1.0 * std::ranges::max(box.extents()) * settings.parts <= most_nodes_on_an_axis)
    return;
  throw InputError(source.place(),
                   fmt::format("{} has {} voxels to solve for, which is more than the limit of "
                               "2^31 or than the memory holds",
                               source.name(), number_text(fine)),
                   "take a part of it with --crop, or --subdivide less");
}

}  // namespace

ImageJob read_image_job(const ImageRequest& request) {
  OpenImages images;
  Reading reading{{}, {}, {}, {}, {}};
  reading.arrays = request.arrays;
  reading.images = &images;
  Tree echo;
  const Keys root = Value(reading, tree_of(request), echo, {})
                        .section(with_array_keys({"values", "axis", "periodic", "subdivide",
                                                  "voxel_size", "crop", "accuracy", "solver"}));
  const std::optional<Value> values = root.find("values");
  std::optional<Labels> labels =
      values ? std::optional(read_conductivities(*values)) : std::nullopt;
  const std::array<Value, 3> sizes = root.get("voxel_size", 1).triple();
  const Vec3 voxel_size{sizes[0].positive(), sizes[1].positive(), sizes[2].positive()};
  if (std::ranges::max(voxel_size) > highest_aspect * std::ranges::min(voxel_size))
    sizes[0].fail("a voxel's sides differ by more than the limit of 1000 times",
                  "give all three in one unit");

  InputArray source(root);
  const std::optional<Value> crop = root.find("crop");
  const Box box = crop ? read_crop(*crop, whole_of(source)) : whole_of(source);
  ImageSettings settings = read_settings(root, box.extents(), request.keeps_fields);
  require_room(source, box, settings);
  if (labels) source.accept(*labels);
  Image image = read_phases(source, box, labels ? *labels : labels_by_default(source, box));
  image.voxel_size = voxel_size;
  return {std::move(image), std::move(settings), std::move(reading.inputs)};
}

}  // namespace poisson3d::io
