#include "solver/sampling/coverage.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "solver/core/buckets.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {

void refuse_overlap(const Structure& structure, int first, int second, Int3 near) {
  const Electrode& earlier = structure.electrodes[std::min(first, second)];
  const Electrode& later = structure.electrodes[std::max(first, second)];
  throw InputError(later.place,
                   "electrodes '" + earlier.name + "' and '" + later.name +
                       "' overlap or touch near " + point_text(structure.grid.position(near)),
                   "leave a gap between them, or make them one electrode with 'union'; only driven "
                   "sheets may share an edge");
}

Coverage::Coverage(const Structure& structure, HostArray<Span> spans,
                   const std::function<bool(int, int, const Vec3&)>& may_meet)
    : rows_(structure.grid[1].nodes()) {
  if (spans.empty()) return;
  parallel_sort(spans, structure.grid[2].nodes(), [](const Span& span) {
    return std::tuple{span.first[2], span.first[1], span.first[0], span.electrode};
  });
  row_starts_.resize(static_cast<std::size_t>(Index{rows_} * structure.grid[2].nodes() + 1));
  for (Span span : spans) {
    Span* last = spans_.empty() ? nullptr : &spans_.back();
    if (last != nullptr && last->first[1] == span.first[1] && last->first[2] == span.first[2] &&
        span.first[0] < last->first[0] + last->length) {
      const int beyond = span.first[0] + span.length - (last->first[0] + last->length);
      if (last->electrode == span.electrode) {
        last->length += std::max(beyond, 0);
        continue;
      }
      if (!may_meet(last->electrode, span.electrode, structure.grid.position(span.first)))
        refuse_overlap(structure, last->electrode, span.electrode, span.first);
      span.first[0] = last->first[0] + last->length;
      span.length = beyond;
    }
    if (span.length <= 0) continue;
    spans_.push_back(span);
    ++row_starts_[Index{span.first[2]} * rows_ + span.first[1] + 1];
  }
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
}

std::span<const Span> Coverage::row(int j, int k) const {
  if (spans_.empty()) return {};
  const Index row = Index{k} * rows_ + j;
  return {spans_.begin() + row_starts_[row], spans_.begin() + row_starts_[row + 1]};
}

std::vector<Span> Coverage::spans_in(const Box& box) const {
  std::vector<Span> parts;
  if (spans_.empty()) return parts;
  for_each_node(box.with(0, 0, 1), [&](Int3 start) {
    for (const Span& span : row(start[1], start[2])) {
      start[0] = larger(span.first[0], box.lo[0]);
      const int length = smaller(span.first[0] + span.length, box.hi[0]) - start[0];
      if (length > 0) parts.push_back({start, length, span.electrode});
    }
  });
  return parts;
}

int Coverage::electrode_at(Int3 at) const {
  const std::span<const Span> spans = row(at[1], at[2]);
  const auto found = std::ranges::partition_point(
      spans, [&](const Span& span) { return span.first[0] + span.length <= at[0]; });
  return found != spans.end() && found->first[0] <= at[0] ? found->electrode : no_electrode;
}

}  // namespace poisson3d
