#include "io/config/given_array.hpp"

#include "io/config/stored_array.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d::io {
namespace {

constexpr Index elements_in_a_stretch = 256;

}  // namespace

GivenArray::GivenArray(SharedArray array) : array_(std::move(array)) {
  // An array of more axes fits nowhere, and is refused before it is read.
  if (array_.gpu || array_.size() == 0 || array_.shape.size() > 3) return;
  elements_ = StridedElements::of(array_);
  const Index length = elements_.box.extent(0);
  rows_in_a_stretch_ = divide_up(elements_in_a_stretch, length);
  checksums_.resize(
      static_cast<std::size_t>(divide_up(array_.size() / length, rows_in_a_stretch_)));
  parallel_for(std::ssize(checksums_), [&](Index i) { checksums_[i] = checksum_of(i); });
}

std::size_t GivenArray::checksum_of(Index stretch) const {
  const Index length = elements_.box.extent(0);
  const Index bytes = array_.type.bytes;
  const Index first = stretch * rows_in_a_stretch_ * length;
  const Index end = smaller(first + rows_in_a_stretch_ * length, elements_.box.size());
  const auto address = [&](Int3 at) {
    return reinterpret_cast<const char*>(elements_.address(at));
  };
  const std::hash<std::string_view> hash;
  if (array_.is_dense())
    return hash({address({}) + first * bytes, static_cast<std::size_t>((end - first) * bytes)});
  std::string gathered;
  for (Index row = first; row < end; row += length) {
    for (Int3 at = elements_.box.node(row); at[0] < length; ++at[0])
      gathered.append(address(at), bytes);
  }
  return hash(gathered);
}

bool GivenArray::is_unchanged(const SharedArray::Shape& start,
                              const SharedArray::Shape& count) const {
  if (checksums_.empty()) return true;
  Box rows = Box::of({1, 1, 1});
  for (int axis = 1; axis < std::ssize(start); ++axis) {
    const auto first = static_cast<int>(start.rbegin()[axis]);
    rows = rows.with(axis, first, first + static_cast<int>(count.rbegin()[axis]));
  }
  std::vector<Index> stretches;
  for_each_node(rows, [&](Int3 at) {
    const Index stretch = elements_.box.with(0, 0, 1).linear_index(at) / rows_in_a_stretch_;
    if (stretches.empty() || stretches.back() != stretch) stretches.push_back(stretch);
  });
  std::atomic<bool> is_same = true;
  parallel_for(std::ssize(stretches), [&](Index i) {
    if (checksum_of(stretches[i]) != checksums_[stretches[i]]) is_same = false;
  });
  return is_same;
}

StoredArray as_stored(std::shared_ptr<const GivenArray> given, std::string place) {
  const auto check = [given, place](const SharedArray::Shape& start,
                                    const SharedArray::Shape& count) {
    if (given->is_unchanged(start, count)) return;
    throw InputError(place, "the array was changed while it was still in use",
                     "give a copy of an array that you mean to change");
  };
  StoredArray stored = over_memory(given->array(), std::move(place), "the array", check);
  stored.given = std::move(given);
  return stored;
}

StoredArray open_given_array(const Keys& section) {
  const Value name = section.require("array");
  if (section.has("file") || section.has("dataset"))
    section.owner().fail(section.owner().label() + " has both an array and a file", "keep one");
  const GivenArrays& arrays = name.reading().arrays;
  const auto found = arrays.find(name.text());
  if (found == arrays.end()) {
    name.fail(quote(name.text()) + " stands for an array in a Python program, and is not here",
              "store the array in a file, and give its 'file' and 'dataset'");
  }
  return as_stored(found->second, section.owner().place());
}

}  // namespace poisson3d::io
