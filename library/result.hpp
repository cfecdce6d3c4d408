#pragma once

#include "io/result/summary.hpp"

namespace poisson3d::library {

/// What a solve has found, while it is at hand or after it was stored. Any thread may use it.
class Result {
 public:
  Result() = default;
  Result(const Result&) = delete;
  Result& operator=(const Result&) = delete;
  virtual ~Result() = default;

  virtual const io::Summary& summary() const = 0;
  /// Gives the summary its analysis and its probes, and any warning about them, if it lacks those.
  virtual void analyse() {}
  /// Those that its file has, or would have.
  virtual std::vector<Quantity> volumes() const = 0;
  /// The one that holds its potential, if that is not on the host.
  virtual std::optional<int> gpu() const { return std::nullopt; }

  /// Each of these three gives a new array: see `Solution`.
  virtual SharedArray volume(Quantity quantity, std::optional<int> gpu) = 0;
  virtual SharedArray values_at(Quantity quantity, const SharedArray& points) = 0;
  /// It adds a warning if that solve does not converge.
  virtual SharedArray unit_potential(const std::string& electrode,
                                     std::vector<std::string>& warnings) = 0;

  /// Writes the file that `run` would. Returns the warnings about it.
  virtual std::vector<std::string> save(const std::filesystem::path& path) = 0;
  /// Its first slice, as SVG.
  virtual std::string picture() = 0;
};

/// Reads all of a result's volumes. Throws an `InputError` for any other file.
std::shared_ptr<Result> load_result(const std::filesystem::path& path);

}  // namespace poisson3d::library
