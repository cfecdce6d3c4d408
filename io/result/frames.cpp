#include "io/result/frames.hpp"

#include <algorithm>
#include <cstring>

namespace poisson3d::io {

Frames::Frames(const Config& config) : config_(&config), frames_(config.output.slices.size()) {
  if (next_after(0) == std::numeric_limits<Index>::max() || !config.output.is_kept) return;
  stream_.open(scratch_.emplace(config.output.file).path(),
               std::ios::in | std::ios::out | std::ios::binary);
  check_stream();
}

void Frames::check_stream() const {
  if (scratch_ && !stream_) scratch_->fail(std::strerror(errno));
}

std::vector<Quantity> Frames::framed(const SliceRequest& slice) {
  std::vector<Quantity> quantities = slice.quantities;
  std::erase_if(quantities,
                [&](Quantity q) { return slice.every == 0 || !traits_of(q).is_solved; });
  return quantities;
}

std::size_t Frames::values_in(const Grid& grid, const SliceRequest& slice, Quantity quantity) {
  return static_cast<std::size_t>(slice.section(grid).box.size()) * traits_of(quantity).components;
}

Index Frames::next_after(Index iteration) const {
  Index next = std::numeric_limits<Index>::max();
  for (const SliceRequest& slice : config_->output.slices) {
    if (slice.every > 0) next = std::min(next, (iteration / slice.every + 1) * slice.every);
  }
  return next;
}

void Frames::capture(Index iteration, Solution& solution) {
  Samples samples;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    const SliceRequest& slice = config_->output.slices[i];
    if (slice.every == 0 || iteration % slice.every != 0) continue;
    if (!frames_[i].empty() && frames_[i].back().iteration >= iteration) continue;
    begin(i, iteration);
    for (const Quantity quantity : framed(slice)) {
      solution.sample(quantity, slice.section(config_->problem.grid), samples);
      add(samples);
    }
  }
}

void Frames::begin(std::size_t slice, Index iteration) {
  frames_[slice].push_back({iteration, end_});
}

void Frames::add(const Samples& samples) {
  if (!scratch_) return;
  const auto bytes =
      std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, samples);
  stream_.seekp(end_).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush();
  end_ += std::ssize(bytes);
  check_stream();
}

std::vector<Index> Frames::iterations(std::size_t slice) const {
  std::vector<Index> all(frames_[slice].size());
  std::ranges::transform(frames_[slice], all.begin(), &Frame::iteration);
  return all;
}

void Frames::load(std::size_t slice, std::size_t frame, std::size_t quantity, Samples& samples) {
  if (!scratch_) return;
  const SliceRequest& request = config_->output.slices[slice];
  const std::vector<Quantity> quantities = framed(request);
  const auto count = [&](std::size_t i) {
    return values_in(config_->problem.grid, request, quantities[i]);
  };
  const Precision precision = config_->settings.precision;
  std::streamoff offset = frames_[slice][frame].offset;
  for (std::size_t i = 0; i < quantity; ++i)
    offset += static_cast<std::streamoff>(count(i) * bytes_of(precision));
  samples = precision == Precision::float32 ? Samples(std::vector<float>(count(quantity)))
                                            : Samples(std::vector<double>(count(quantity)));
  const auto bytes =
      std::visit([](auto& values) { return std::as_writable_bytes(std::span(values)); }, samples);
  stream_.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  check_stream();
}

}  // namespace poisson3d::io
