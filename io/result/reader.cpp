#include "io/result/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/result/tables.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/errors.hpp"
#include "solver/model/problem.hpp"

namespace poisson3d::io {
namespace {

std::vector<double> pick(std::vector<double> values, Channel channel) {
  if (traits_of(channel.quantity).components == 1) return values;
  std::vector<double> picked(values.size() / 3);
  for (std::size_t i = 0; i < picked.size(); ++i) {
    picked[i] = channel.component < 0
                    ? std::hypot(values[3 * i], values[3 * i + 1], values[3 * i + 2])
                    : values[3 * i + channel.component];
  }
  return picked;
}

Plane empty_plane(const Grid& grid, std::string name, int axis, double position) {
  const auto [fast, slow] = axes_across(axis);
  return {std::move(name),
          axis,
          position,
          static_cast<std::size_t>(grid[fast].nodes()),
          static_cast<std::size_t>(grid[slow].nodes()),
          {}};
}

std::vector<Channel> all_channels() {
  std::vector<Channel> channels;
  for (const QuantityTraits& traits : quantity_table) {
    if (traits.components > 1) channels.push_back({traits.quantity});
    std::ranges::copy(Channel::parts_of(traits.quantity), std::back_inserter(channels));
  }
  return channels;
}

std::vector<Quantity> quantities_in(const hdf5::Group& group) {
  std::vector<Quantity> stored;
  for (const QuantityTraits& traits : quantity_table) {
    if (group.has(traits.name)) stored.push_back(traits.quantity);
  }
  return stored;
}

std::string format_of(const hdf5::Group& root) {
  try {
    return root.text("format");
  } catch (const hdf5::Failure&) {
    return {};
  }
}

}  // namespace

std::vector<double> read_block(const hdf5::Array& array, Quantity quantity, hdf5::Shape start,
                               hdf5::Shape count) {
  if (traits_of(quantity).components > 1) {
    start.push_back(0);
    count.push_back(3);
  }
  const std::size_t size =
      std::accumulate(count.begin(), count.end(), std::size_t{1}, std::multiplies{});
  if (size > hdf5::largest_table && size > available_host_bytes() / 64)
    throw hdf5::Failure("the slice does not fit the memory");
  std::vector<double> values(size);
  array.read(start, count, values);
  return values;
}

void with_stored_file(const std::filesystem::path& path,
                      const std::function<void(const hdf5::Group&, bool)>& use,
                      const std::function<void(const hdf5::Group&)>& use_effective) {
  try {
    const hdf5::Group root = hdf5::open_file(path);
    const std::string format = format_of(root);
    if (format == effective_format && !use_effective)
      throw InputError(path, "this is a file of 'effective'",
                       "read it with 'poisson3d inspect', or with h5py");
    if (format != result_format && format != study_format && format != effective_format)
      throw InputError(path, "this HDF5 file is not a poisson3d result");
    if (const Index version = to_count(root.number("format_version"));
        version > newest_format_version) {
      throw InputError(path, fmt::format("this file has the newer format version {}, and this "
                                         "program reads up to {}; update poisson3d",
                                         version, newest_format_version));
    }
    format == effective_format ? use_effective(root) : use(root, format == study_format);
  } catch (const hdf5::Failure& failure) {
    throw InputError(path, fmt::format("cannot read this as a result: {}", failure.what()));
  }
}

std::vector<Channel> Channel::parts_of(Quantity quantity) {
  if (traits_of(quantity).components == 1) return {{quantity}};
  return {{quantity, 0}, {quantity, 1}, {quantity, 2}};
}

std::vector<std::string> Channel::names() { return column_of(all_channels(), &Channel::name); }

Channel Channel::named(const std::string& name) {
  for (const Channel channel : all_channels()) {
    if (channel.name() == replace_all(lower_case(name), "flux", "field")) return channel;
  }
  throw InputError("--quantity", "unknown quantity " + quote(name),
                   suggest(name, names(), "choose from"));
}

std::string Channel::name() const {
  return component < 0 ? name_of(quantity) : name_of(quantity) + "_" + axis_names.at(component);
}

std::optional<Plane> Plane::at(const std::string& equation) {
  const std::string text = lower_case(replace_all(equation, " ", ""));
  if (text.size() <= 2 || text[0] < 'x' || text[0] > 'z' || text[1] != '=') return std::nullopt;
  const std::optional<double> position = parse_number(text.substr(2));
  return position ? std::optional(Plane{{}, text[0] - 'x', *position, 0, 0, {}}) : std::nullopt;
}

Plane Plane::of(Solution& solution, const Grid& grid, const SliceRequest& slice, Channel channel) {
  Plane plane = empty_plane(grid, slice.name, slice.axis, slice.position);
  Samples samples;
  solution.sample(channel.quantity, slice.section(grid), samples);
  const auto widened = [](const auto& all) { return std::vector<double>(all.begin(), all.end()); };
  plane.values = pick(std::visit(widened, samples), channel);
  return plane;
}

StoredFields::StoredFields(const hdf5::Group& root, const Summary& summary,
                           const std::string& unit_potential)
    : summary_(&summary), group_(root.group("/")), is_unit_(!unit_potential.empty()) {
  if (!is_unit_) return;
  const hdf5::Texts stored =
      root.has("unit_potentials") ? root.group("unit_potentials").children() : hdf5::Texts();
  if (std::ranges::count(stored, unit_potential) == 0) {
    throw InputError("--unit-potential",
                     "the file holds no unit potential of " + quote(unit_potential),
                     suggest(unit_potential, stored, "it holds those of"));
  }
  group_ = root.group("unit_potentials/" + unit_potential);
}

StoredFields::StoredFields(hdf5::Group group, const Summary& summary)
    : summary_(&summary), group_(std::move(group)), holds_flux_(true) {}

std::string StoredFields::name_of_channel(Channel channel) const {
  return holds_flux_ ? replace_all(channel.name(), "field", "flux") : channel.name();
}

std::vector<Quantity> StoredFields::volumes() const {
  return holds_flux_ ? std::vector{Quantity::potential, Quantity::field} : quantities_in(group_);
}

std::vector<std::string> StoredFields::slices() const {
  return holds_flux_ ? hdf5::Texts() : group_.group("slices").children();
}

std::string StoredFields::first_slice() const {
  const std::vector<std::string> stored = slices();
  const auto [across, position] = default_plane(summary_->grid);
  return stored.empty() ? fmt::format("{}={}", across, position) : stored.front();
}

Quantity StoredFields::first_quantity(const std::string& slice) const {
  std::vector<Quantity> stored;
  if (std::ranges::count(slices(), slice) > 0)
    stored = quantities_in(group_.group("slices/" + slice));
  if (stored.empty()) stored = volumes();
  return stored.empty() ? Quantity::potential : stored.front();
}

std::string StoredFields::unit_of(Channel channel) const {
  return io::unit_of(channel.quantity, summary_->units, is_unit_);
}

hdf5::Array StoredFields::volume(Quantity quantity) const {
  if (const std::string name = name_of_channel({quantity}); group_.has(name))
    return group_.array(name);
  if (holds_flux_)
    throw InputError("--quantity", "the file holds the potential and the flux alone");
  throw InputError({}, fmt::format("the file holds no {} there", name_of(quantity)),
                   fmt::format("run again with '{}' in output.volume, or in a slice's quantities",
                               name_of(quantity)));
}

double StoredFields::wrapped(int axis, double coordinate) const {
  const Grid& grid = summary_->grid;
  const double inside = summary_->periodic.at(axis) ? grid[axis].wrapped(coordinate) : coordinate;
  if (grid[axis].spans(inside)) return inside;
  throw InputError({}, fmt::format("{} = {} is outside the grid", axis_names.at(axis), coordinate),
                   extent_text(grid, axis));
}

bool StoredFields::has(const std::string& which, Quantity quantity) const {
  return group_.has(name_of(quantity)) || group_.has("slices/" + which + "/" + name_of(quantity));
}

Plane StoredFields::plane(const std::string& which, Channel channel) const {
  const std::vector<std::string> names = slices();
  if (std::ranges::count(names, which) > 0) return stored_slice(which, channel);
  if (const std::optional<Plane> named = Plane::at(which))
    return cut(named->axis, named->position, channel);
  throw InputError("--slice", "the file holds no slice " + quote(which),
                   suggest(which, names, "give a plane such as z=0.5, or a stored slice:"));
}

Plane StoredFields::stored_slice(const std::string& name, Channel channel) const {
  const hdf5::Group slice = group_.group("slices/" + name);
  const auto axis =
      static_cast<int>(std::ranges::find(axis_names, slice.text("normal")) - axis_names.begin());
  if (axis == 3) throw hdf5::Failure("a slice's normal is no axis");
  Plane plane = empty_plane(summary_->grid, name, axis, read_column(slice, "position", 1).front());
  plane.values = slice.has(name_of(channel.quantity))
                     ? pick(read_block(slice.array(name_of(channel.quantity)), channel.quantity,
                                       {0, 0}, {plane.rows, plane.columns}),
                            channel)
                     : cut(axis, plane.position, channel).values;
  return plane;
}

Plane StoredFields::cut(int axis, double position, Channel channel) const {
  const Grid& grid = summary_->grid;
  const hdf5::Array array = volume(channel.quantity);
  auto [below, fraction] = grid[axis].locate(wrapped(axis, position));
  const auto read = [&](int index) {
    const Box box = grid.box().with(axis, index, index + 1);
    return read_block(array, channel.quantity, hdf5::start_of(box), hdf5::count_of(box));
  };
  const bool is_label = channel.quantity == Quantity::conductor;
  std::vector<double> values = read(below + (is_label && fraction >= 0.5 ? 1 : 0));
  if (fraction > 0 && !is_label) {
    const std::vector<double> above = read(below + 1);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = std::lerp(values[i], above[i], fraction);
  }
  Plane plane = empty_plane(grid, {}, axis, position);
  plane.values = pick(std::move(values), channel);
  return plane;
}

double StoredFields::at(const Vec3& point, Channel channel) const {
  const hdf5::Array array = volume(channel.quantity);
  std::vector<double> sum(traits_of(channel.quantity).components);
  double heaviest = 0;
  summary_->grid.for_each_corner({wrapped(0, point[0]), wrapped(1, point[1]), wrapped(2, point[2])},
                                 [&](Int3 node, double weight) {
                                   const std::vector<double> values =
                                       read_block(array, channel.quantity,
                                                  hdf5::start_of(Box::at(node)), {1, 1, 1});
                                   if (channel.quantity != Quantity::conductor) {
                                     for (std::size_t i = 0; i < sum.size(); ++i)
                                       sum[i] += weight * values[i];
                                   } else if (weight > heaviest) {
                                     heaviest = weight;
                                     sum = values;
                                   }
                                 });
  return pick(sum, channel).front();
}

Line Line::between(const Grid& grid, const Vec3& from, const Vec3& to, int count) {
  const auto crossings = [&](int axis) {
    return std::fabs(grid[axis].index(to[axis]) - grid[axis].index(from[axis]));
  };
  const int busiest = std::ranges::max(std::array{0, 1, 2}, {}, crossings);
  const Axis& along = grid[busiest];
  const double steps =
      count > 0 ? count - 1 : std::clamp(std::ceil(crossings(busiest) - snap_distance), 1.0, 1e5);
  Line line;
  for (int i = 0; i <= steps; ++i) {
    double way = i / steps;
    if (count == 0 && !along.is_even() && i > 0 && i < steps) {
      const double index = std::lerp(along.index(from[busiest]), along.index(to[busiest]), way);
      way = (along.coordinate(index) - from[busiest]) / (to[busiest] - from[busiest]);
    }
    line.points.push_back({std::lerp(from[0], to[0], way), std::lerp(from[1], to[1], way),
                           std::lerp(from[2], to[2], way)});
    line.distances.push_back(way * std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]));
  }
  return line;
}

}  // namespace poisson3d::io
