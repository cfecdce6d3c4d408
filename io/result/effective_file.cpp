#include "io/result/effective_file.hpp"

#include "io/result/tables.hpp"
#include "io/text.hpp"

namespace poisson3d::io {
namespace {

std::string group_of_axis(int axis) { return std::string("along_") + axis_names.at(axis); }

void create_fields(const hdf5::Group& group, Int3 counts, const Vec3& steps) {
  std::vector<hdf5::Array> scales;
  for (int axis = 2; axis >= 0; --axis) {
    std::vector<double> centres(static_cast<std::size_t>(counts[axis]));
    for (int i = 0; i < counts[axis]; ++i) centres[i] = (i + 0.5) * steps[axis];
    scales.push_back(group.create_scale(axis_names.at(axis), centres));
  }
  scales.push_back(
      group.create_scale("component", hdf5::Texts(axis_names.begin(), axis_names.end())));
  hdf5::Shape shape = hdf5::count_of(Box::of(counts));
  for (const char* name : {"potential", "flux"}) {
    const hdf5::Array array = group.create_array(name, hdf5::Type::float64, shape);
    for (unsigned axis = 0; axis < shape.size(); ++axis) array.attach_scale(axis, scales[axis]);
    describe(array, "1", name);
    shape.push_back(3);
  }
}

int stored_axis(const hdf5::Group& root, const std::string& axis) {
  std::vector<std::string> stored;
  for (int along = 0; along < 3; ++along) {
    if (!root.has(group_of_axis(along))) continue;
    if (axis.empty() || axis == axis_names.at(along)) return along;
    stored.emplace_back(axis_names.at(along));
  }
  throw InputError("--axis", "the file holds no fields along " + quote(axis),
                   suggest("", stored, "it holds those along"));
}

Summary summary_on_centres(const hdf5::Group& group) {
  Summary summary;
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double> centres = group.array(axis_names.at(axis)).read();
    if (centres.empty() || !(centres[0] > 0 && centres[0] < infinity))
      throw hdf5::Failure("an axis is damaged");
    const auto count = static_cast<int>(centres.size());
    summary.grid.axes[axis] = count == 1 ? Axis::flat(2 * centres[0], centres[0])
                                         : Axis::even(count, 2 * centres[0], centres[0]);
  }
  return summary;
}

}  // namespace

void EffectiveWriter::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const hdf5::Failure& failure) {
    draft_.fail(failure.what());
  }
}

EffectiveWriter::EffectiveWriter(const std::filesystem::path& path, const Image& image,
                                 const ImageSettings& settings)
    : draft_(path) {
  const Int3 counts = subdivided(image, settings);
  Vec3 steps{};
  for (int axis = 0; axis < 3; ++axis)
    steps[axis] = image.voxel_size[axis] * image.voxels[axis] / counts[axis];
  guarded([&] {
    root_ = hdf5::create_file(draft_.path());
    root_.set("format", std::string(effective_format));
    root_.set("format_version", Index{1});
    for (const int axis : settings.axes)
      create_fields(root_.create_group(group_of_axis(axis)), counts, steps);
  });
}

void EffectiveWriter::write_fields(int axis, const Box& voxels,
                                   const std::vector<double>& potentials,
                                   const std::vector<double>& fluxes) {
  guarded([&] {
    const hdf5::Group group = root_.group(group_of_axis(axis));
    hdf5::Shape start = hdf5::start_of(voxels);
    hdf5::Shape count = hdf5::count_of(voxels);
    group.array("potential").write(start, count, hdf5::Type::float64, potentials.data());
    start.push_back(0);
    count.push_back(3);
    group.array("flux").write(start, count, hdf5::Type::float64, fluxes.data());
  });
  draft_.start_flush();
}

void EffectiveWriter::finish(const Effective& found) {
  guarded([&] {
    root_.set("status", name_of(found.status));
    root_.set("voxels", std::vector<Index>(found.voxels.begin(), found.voxels.end()));
    root_.set("labels", column_of(found.phases, &Phase::label));
    root_.set("values", column_of(found.phases, &Phase::value));
    root_.set("fractions", column_of(found.phases, &Phase::fraction));
    if (!found.warnings.empty()) root_.set("warnings", found.warnings);
    if (found.tensor) {
      std::vector<double> entries;
      for (const Vec3& row : *found.tensor) entries.insert(entries.end(), row.begin(), row.end());
      root_.set("tensor", entries);
    }
    for (const Transport& along : found.axes) {
      const hdf5::Group group = root_.group(group_of_axis(along.axis));
      group.set("connected_porosity", along.connected_porosity);
      group.set("conductivity", along.conductivity());
      group.set("lower", along.lower);
      group.set("upper", along.upper);
    }
    root_.close_file();
  });
  draft_.publish();
}

Effective read_effective(const hdf5::Group& root) {
  Effective found{read_keyword<Status>(root, "status")};
  std::ranges::transform(root.numbers("voxels", 3), found.voxels.begin(),
                         [](double count) { return static_cast<int>(to_count(count)); });
  const hdf5::Texts labels = root.texts("labels");
  const std::vector<double> values = root.numbers("values", labels.size());
  const std::vector<double> fractions = root.numbers("fractions", labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i)
    found.phases.push_back({labels[i], values[i], fractions[i]});
  if (root.has_attribute("warnings")) found.warnings = root.texts("warnings");
  if (root.has_attribute("tensor")) {
    const std::vector<double> entries = root.numbers("tensor", 9);
    std::array<Vec3, 3>& tensor = found.tensor.emplace();
    for (std::size_t i = 0; i < entries.size(); ++i) tensor.at(i / 3).at(i % 3) = entries[i];
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!root.has(group_of_axis(axis))) continue;
    const hdf5::Group group = root.group(group_of_axis(axis));
    found.axes.push_back(
        {axis, group.number("connected_porosity"), group.number("lower"), group.number("upper")});
  }
  return found;
}

StoredTransport::StoredTransport(const hdf5::Group& root, const std::string& wanted)
    : axis(stored_axis(root, wanted)),
      summary(summary_on_centres(root.group(group_of_axis(axis)))),
      fields(root.group(group_of_axis(axis)), summary) {}

}  // namespace poisson3d::io
