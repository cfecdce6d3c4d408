#pragma once

#include <fstream>

#include "io/config/config.hpp"
#include "io/result/draft.hpp"

namespace poisson3d::io {

constexpr std::size_t bytes_of(Precision precision) {
  return precision == Precision::float32 ? 4 : 8;
}

/// The frames of a run so far. They wait in a scratch file beside the output, from which each
/// checkpoint and the result take them.
class Frames {
 public:
  explicit Frames(const Config& config);

  /// The first iteration after this one that has a frame.
  Index next_after(Index iteration) const;
  bool is_due(Index iteration) const {
    return iteration == 0 || next_after(iteration - 1) == iteration;
  }
  /// Stores the frames that are due at this iteration, once.
  void capture(Index iteration, Solution& solution);

  /// Starts a frame, for which `add` then gives each of the slice's framed quantities in turn.
  void begin(std::size_t slice, Index iteration);
  void add(const Samples& samples);

  std::vector<Index> iterations(std::size_t slice) const;
  void load(std::size_t slice, std::size_t frame, std::size_t quantity, Samples& samples);

  /// The quantities of a slice that change from one iteration to the next.
  static std::vector<Quantity> framed(const SliceRequest& slice);
  static std::size_t values_in(const Grid& grid, const SliceRequest& slice, Quantity quantity);

 private:
  struct Frame {
    Index iteration;
    std::streamoff offset;
  };

  void check_stream() const;

  const Config* config_;
  std::vector<std::vector<Frame>> frames_;
  std::optional<Draft> scratch_;
  std::fstream stream_;
  std::streamoff end_ = 0;
};

}  // namespace poisson3d::io
