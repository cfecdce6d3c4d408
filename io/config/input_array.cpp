#include "io/config/input_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "solver/core/parallel.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

/// What netCDF leaves in a floating-point element that was never written.
constexpr double netcdf_default_fill = 9.969209968386869e36;

}  // namespace

// A step of FNV-1a over whole values, with the high bits folded back in.
std::uint64_t mix_into_digest(std::uint64_t state, double value) {
  state = (state ^ std::bit_cast<std::uint64_t>(value)) * 0x100000001B3;
  return state ^ state >> 32;
}

InputArray::InputArray(const Keys& section) : stored_(open_stored_array(section)) {}

double InputArray::unpacked(double stored) const {
  const Conventions& known = stored_.conventions;
  return (stored < 0 ? stored + known.unsigned_shift : stored) * known.scale + known.offset;
}

void InputArray::accept(const Labels& labels) {
  std::erase_if(stored_.conventions.missing, [&](const Conventions::MissingMark& mark) {
    return std::ranges::any_of(labels.list, [&](const Label& label) {
      return label.least == label.most && label.least == unpacked(mark.value);
    });
  });
}

std::string InputArray::missing_marks() const {
  std::vector<std::string> marks(stored_.conventions.missing.size());
  std::ranges::transform(stored_.conventions.missing, marks.begin(),
                         [](const Conventions::MissingMark& mark) {
                           return mark.attribute + " " + number_text(mark.value);
                         });
  return fmt::format("{}", fmt::join(marks, " or "));
}

template <class Real>
void InputArray::mark_missing(std::span<Real> values) const {
  std::vector<double> marks{netcdf_default_fill};
  for (const Conventions::MissingMark& mark : stored_.conventions.missing)
    marks.push_back(mark.value);
  parallel_for_blocks(std::ssize(values), 1 << 14, [&](Index /*block*/, Index first, Index end) {
    for (const double mark : marks) {
      for (Real& value : values.subspan(first, end - first))
        value = value == mark ? std::numeric_limits<Real>::quiet_NaN() : value;
    }
  });
}

void InputArray::unpack(std::span<double> values) const {
  mark_missing(values);
  if (!is_packed() && stored_.conventions.unsigned_shift == 0) return;
  for (double& value : values) value = unpacked(value);
}

void InputArray::read(const hdf5::Shape& start, const hdf5::Shape& count,
                      std::span<double> values) const {
  stored_.read(start, count, hdf5::Type::float64, values.data());
  unpack(values);
}

std::vector<double> InputArray::all_integers() const {
  using enum hdf5::Type;
  const int count = stored_.type == int8 || stored_.type == uint8     ? 1 << 8
                    : stored_.type == int16 || stored_.type == uint16 ? 1 << 16
                                                                      : 0;
  const bool is_signed = stored_.type == int8 || stored_.type == int16;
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
  return stored_.type != hdf5::Type::float64 &&
         (stored_.type != hdf5::Type::float32 || !is_packed());
}

StoredValues InputArray::read_in_own_type(const hdf5::Shape& start,
                                          const hdf5::Shape& count) const {
  using enum hdf5::Type;
  StoredValues stored;
  if (stored_.type == float32) stored.elements = HostArray<float>();
  if (stored_.type == int8 || stored_.type == uint8) stored.elements = HostArray<std::uint8_t>();
  if (stored_.type == int16 || stored_.type == uint16) stored.elements = HostArray<std::uint16_t>();
  const auto fill = [&](auto& elements) {
    elements.resize(std::accumulate(count.begin(), count.end(), std::size_t{1}, std::multiplies{}));
    stored_.read(start, count, stored_.type, elements.data());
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
    for (Index i = 0; i < chunk.size(); ++i) state = mix_into_digest(state, stored[i]);
  }
  const Conventions& known = stored_.conventions;
  if (!is_packed() && known.unsigned_shift == 0) return state;
  return mix_into_digest(mix_into_digest(mix_into_digest(state, known.scale), known.offset),
                         known.unsigned_shift);
}

}  // namespace poisson3d::io
