#include "io/config/input_array.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "io/encoding.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

namespace fs = std::filesystem;

/// What netCDF leaves in a floating-point element that was never written.
constexpr double netcdf_default_fill = 9.969209968386869e36;

/// HDF5's writers hold a lock on their file. A file system without locks cannot tell.
void refuse_if_being_written(const fs::path& file, const Value& culprit) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const bool is_held = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  if (!is_held) return;
  culprit.fail(fmt::format("{} is still open for writing, so it may not hold all of its data",
                           file.string()),
               "close the file in the program that writes it, and run again");
}

std::uint64_t inode_of(const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

fs::file_time_type time_of(const fs::path& file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

hdf5::Array open_array(const Value& file, const Value& dataset) {
  const fs::path path = file.input_path();
  const std::string name = dataset.text();
  refuse_if_being_written(path, file);
  const Value* culprit = &file;
  try {
    const hdf5::Group root = hdf5::open_file(path);
    culprit = &dataset;
    const std::string stored = root.has(name) ? name : plain_spaces(name);
    if (root.has(stored)) return root.array(stored);
    dataset.fail(
        fmt::format("{} has no dataset {}", path.string(), quote(name)),
        suggest(name.substr(name.starts_with('/') ? 1 : 0), root.children(), "at its top are"));
  } catch (const hdf5::Failure& failure) {
    culprit->fail(fmt::format("cannot read {}: {}", culprit == &file ? path.string() : quote(name),
                              failure.what()),
                  "input paths are relative to the config's folder");
  }
}

/// A step of FNV-1a over whole values, with the high bits folded back in.
std::uint64_t mix(std::uint64_t state, double value) {
  state = (state ^ std::bit_cast<std::uint64_t>(value)) * 0x100000001B3;
  return state ^ state >> 32;
}

}  // namespace

InputArray::InputArray(const Keys& section) : place_(section.owner().place()) {
  const Value file = section.require("file");
  const Value dataset = section.require("dataset");
  array_ = open_array(file, dataset);
  name_ = "dataset " + quote(dataset.text());
  try {
    if (!array_.is_numeric())
      dataset.fail(name_ + " does not hold plain numbers", "store it as floats or integers");
    for (const fs::path& source : array_.files()) {
      refuse_if_being_written(source, file);
      versions_.push_back({source, inode_of(source), time_of(source)});
      file.reading().inputs.push_back(source);
    }
    shape_ = array_.shape();
    type_ = array_.narrowest_type();
    read_conventions();
  } catch (const hdf5::Failure& failure) {
    dataset.fail(fmt::format("cannot read {}: {}", name_, failure.what()),
                 "restore what it lacks, or store its values as a plain dataset");
  }
}

void InputArray::read_conventions() {
  if (array_.has_attribute("scale_factor")) scale_ = array_.number("scale_factor");
  if (array_.has_attribute("add_offset")) offset_ = array_.number("add_offset");
  const bool is_integer = array_.is_integer();
  if (is_integer && array_.has_attribute("_Unsigned") &&
      lower_case(array_.text("_Unsigned")) == "true") {
    unsigned_shift_ = std::ldexp(1.0, 8 * static_cast<int>(array_.element_bytes()));
  }
  // An attribute may have more digits than the elements that it marks.
  const bool is_float32 = !is_integer && array_.element_bytes() == sizeof(float);
  for (const char* attribute : {"_FillValue", "missing_value"}) {
    for (const double value : array_.numbers_if_any(attribute))
      missing_.push_back({attribute, is_float32 ? static_cast<float>(value) : value});
  }
}

double InputArray::unpacked(double stored) const {
  return (stored < 0 ? stored + unsigned_shift_ : stored) * scale_ + offset_;
}

void InputArray::accept(double value) {
  std::erase_if(missing_, [&](const MissingMark& mark) { return unpacked(mark.value) == value; });
}

std::string InputArray::missing_marks() const {
  std::vector<std::string> marks(missing_.size());
  std::ranges::transform(missing_, marks.begin(), [](const MissingMark& mark) {
    return mark.attribute + " " + number_text(mark.value);
  });
  return fmt::format("{}", fmt::join(marks, " or "));
}

void InputArray::read_stored(const hdf5::Shape& start, const hdf5::Shape& count, hdf5::Type type,
                             void* values) const {
  try {
    array_.read(start, count, type, values);
  } catch (const hdf5::Failure& failure) {
    throw InputError(place_, fmt::format("cannot read {}: {}", name_, failure.what()),
                     "write the file again, with gzip or no compression");
  }
  // A file that was replaced or removed is still open here as it was.
  for (const auto& [file, inode, written] : versions_) {
    if (inode_of(file) != inode || time_of(file) == written) continue;
    throw InputError(place_, fmt::format("{} changed while it was in use", file.string()),
                     "let its writer finish, and run again");
  }
}

template <class Real>
void InputArray::mark_missing(std::span<Real> values) const {
  std::vector<double> marks{netcdf_default_fill};
  for (const MissingMark& mark : missing_) marks.push_back(mark.value);
  parallel_for_blocks(std::ssize(values), 1 << 14, [&](Index /*block*/, Index first, Index end) {
    for (const double mark : marks) {
      for (Real& value : values.subspan(first, end - first))
        value = value == mark ? std::numeric_limits<Real>::quiet_NaN() : value;
    }
  });
}

void InputArray::unpack(std::span<double> values) const {
  mark_missing(values);
  if (!is_packed() && unsigned_shift_ == 0) return;
  for (double& value : values) value = unpacked(value);
}

void InputArray::read(const hdf5::Shape& start, const hdf5::Shape& count,
                      std::span<double> values) const {
  read_stored(start, count, hdf5::Type::float64, values.data());
  unpack(values);
}

std::vector<double> InputArray::all_integers() const {
  using enum hdf5::Type;
  const int count = type_ == int8 || type_ == uint8     ? 1 << 8
                    : type_ == int16 || type_ == uint16 ? 1 << 16
                                                        : 0;
  const bool is_signed = type_ == int8 || type_ == int16;
  std::vector<double> values(count);
  for (int bits = 0; bits < count; ++bits)
    values[bits] = is_signed && bits >= count / 2 ? bits - count : bits;
  return values;
}

std::vector<double> InputArray::meanings() const {
  std::vector<double> values = all_integers();
  unpack(values);
  return values;
}

bool InputArray::is_narrow() const {
  return type_ != hdf5::Type::float64 && (type_ != hdf5::Type::float32 || !is_packed());
}

StoredValues InputArray::read_in_own_type(const hdf5::Shape& start,
                                          const hdf5::Shape& count) const {
  using enum hdf5::Type;
  StoredValues stored;
  if (type_ == float32) stored.elements = HostArray<float>();
  if (type_ == int8 || type_ == uint8) stored.elements = HostArray<std::uint8_t>();
  if (type_ == int16 || type_ == uint16) stored.elements = HostArray<std::uint16_t>();
  const auto fill = [&](auto& elements) {
    elements.resize(std::accumulate(count.begin(), count.end(), std::size_t{1}, std::multiplies{}));
    read_stored(start, count, type_, elements.data());
  };
  std::visit(fill, stored.elements);
  return stored;
}

StoredValues InputArray::read_narrow(const hdf5::Shape& start, const hdf5::Shape& count) const {
  StoredValues stored = read_in_own_type(start, count);
  if (auto* floats = std::get_if<HostArray<float>>(&stored.elements))
    mark_missing(std::span(*floats));
  return stored;
}

std::uint64_t InputArray::digest() const {
  // A table's two axes are taken as the slower two of three.
  hdf5::Shape whole = shape();
  const std::size_t axes = whole.size();
  whole.resize(3, 1);
  std::uint64_t state = 0xCBF29CE484222325;
  const auto integers = std::make_shared<const std::vector<double>>(all_integers());
  const auto extent = [&](int axis) { return static_cast<int>(whole[2 - axis]); };
  for (const Box& chunk : chunks_of(Box::of({extent(0), extent(1), extent(2)}))) {
    hdf5::Shape start = hdf5::start_of(chunk);
    hdf5::Shape count = hdf5::count_of(chunk);
    start.resize(axes);
    count.resize(axes);
    StoredValues stored = read_in_own_type(start, count);
    stored.meanings = integers;
    for (Index i = 0; i < chunk.size(); ++i) state = mix(state, stored[i]);
  }
  const bool is_plain = !is_packed() && unsigned_shift_ == 0;
  return is_plain ? state : mix(mix(mix(state, scale_), offset_), unsigned_shift_);
}

}  // namespace poisson3d::io
