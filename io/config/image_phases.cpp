#include "io/config/image_phases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "solver/core/parallel.hpp"

namespace poisson3d::io {
namespace {

constexpr Index voxels_in_a_chunk = 1 << 23;
constexpr Index voxels_in_a_block = 1 << 16;

/// Calls `use(chunk, elements, value_of)` for the chunks of a box. Where the elements are integers
/// of one or two bytes, `value_of` lists what each stands for; else they stand for themselves.
template <class Use>
void for_each_chunk_of(const InputArray& source, const Box& box, Use&& use) {
  const std::vector<double> meanings = source.meanings();
  const auto last_axes = [&](const hdf5::Shape& three) {
    return hdf5::Shape(three.end() - std::ssize(source.shape()), three.end());
  };
  for (const Box& chunk : chunks_of(box, voxels_in_a_chunk)) {
    const hdf5::Shape start = last_axes(hdf5::start_of(chunk));
    const hdf5::Shape count = last_axes(hdf5::count_of(chunk));
    StoredValues stored;
    if (source.is_narrow()) {
      stored = source.read_narrow(start, count);
    } else {
      source.read(
          start, count,
          stored.elements.emplace<HostArray<double>>(static_cast<std::size_t>(chunk.size())));
    }
    std::visit([&](const auto& elements) { use(chunk, elements, meanings); }, stored.elements);
  }
}

template <class Element>
double value_of(Element element, const std::vector<double>& meanings) {
  if constexpr (std::is_integral_v<Element>) {
    return meanings[element];
  } else {
    return element;
  }
}

[[noreturn]] void refuse_missing(const InputArray& source) {
  throw InputError(source.place(), source.name() + " has voxels that are NaN or marked as missing",
                   "give each voxel a label");
}

/// Up to three of a run's different values.
template <class Element>
std::vector<Element> first_three(std::span<const Element> run) {
  const Element first = run.front();
  const auto second = std::ranges::find_if(run, [&](Element other) { return other != first; });
  if (second == run.end()) return {first};
  const auto is_third = [first, other = *second](Element element) {
    return both(element != first, element != other);
  };
  if (std::ranges::count_if(run, is_third) == 0) return {first, *second};
  return {first, *second, *std::ranges::find_if(run, is_third)};
}

}  // namespace

Labels labels_by_default(const InputArray& source, const Box& box) {
  std::set<double> found;
  for_each_chunk_of(
      source, box,
      [&]<class Element>(const Box& chunk, const HostArray<Element>& elements,
                         const auto& meanings) {
        std::vector<std::vector<Element>> seen(
            static_cast<std::size_t>(divide_up(chunk.size(), voxels_in_a_block)));
        parallel_for_blocks(
            chunk.size(), voxels_in_a_block, [&](Index block, Index first, Index end) {
              seen[block] = first_three(std::span(elements).subspan(first, end - first));
            });
        for (const Element element : concatenated(seen)) {
          if (std::isnan(value_of(element, meanings))) refuse_missing(source);
          found.insert(value_of(element, meanings));
          if (found.size() <= 2) continue;
          throw InputError(source.place(),
                           fmt::format("{} holds more than two labels, such as {}, so it is a grey "
                                       "image or has several phases",
                                       source.name(), fmt::join(found, ", ")),
                           "say what each conducts, as in --values 0:0,1:1,2:0.5; or segment it by "
                           "ranges, as in --values 0..127:0,128..255:1");
        }
      });
  Labels labels;
  for (const double label : found) {
    const bool conducts = found.size() == 2 ? label == *found.rbegin() : label != 0;
    labels.list.push_back({label, label, conducts ? 1.0 : 0.0});
  }
  return labels;
}

Image read_phases(const InputArray& source, const Box& box, const Labels& labels) {
  Image image{box.extents(),
              {1, 1, 1},
              {},
              HostArray<std::uint8_t>(static_cast<std::size_t>(box.size())),
              source.place()};
  Labels numbers = labels;
  for (std::size_t i = 0; i < numbers.list.size(); ++i)
    numbers.list[i].meaning = static_cast<double>(i);
  const auto number_of = [&](double value) {
    const double number = numbers.meaning(value);
    return std::isnan(number) ? Image::most_phases : static_cast<int>(number);
  };
  std::vector<int> known;
  for (const double meaning : source.meanings()) known.push_back(number_of(meaning));

  // Neighbours are mostly alike, and would wait for each other if they were counted in one place.
  using Counts = std::array<std::array<Index, 4>, Image::most_phases>;
  PerThread<Counts> counts;
  for_each_chunk_of(
      source, box,
      [&]<class Element>(const Box& chunk, const HostArray<Element>& elements,
                         const auto& meanings) {
        std::uint8_t* const phases = image.phase_numbers.data() + box.linear_index(chunk.lo);
        parallel_for_blocks(
            chunk.size(), voxels_in_a_block, [&](Index /*block*/, Index first, Index end) {
              Counts& own = counts.own();
              const Element* const stored = elements.data();
              const int* const table = known.data();
              for (Index i = first; i < end; ++i) {
                const int number = std::is_integral_v<Element>
                                       ? table[static_cast<Index>(stored[i])]
                                       : number_of(stored[i]);
                if (number == Image::most_phases) {
                  if (std::isnan(value_of(stored[i], meanings))) refuse_missing(source);
                  refuse_label(source, value_of(stored[i], meanings), chunk.node(i));
                }
                phases[i] = static_cast<std::uint8_t>(number);
                ++own[number][i % 4];
              }
            });
      });
  for (const Label& label : labels.list) {
    Index count = 0;
    counts.for_each([&](const Counts& own) {
      for (const Index part : own.at(image.phases.size())) count += part;
    });
    image.phases.push_back({label_text(label), label.meaning,
                            static_cast<double>(count) / static_cast<double>(box.size())});
  }
  return image;
}

}  // namespace poisson3d::io
