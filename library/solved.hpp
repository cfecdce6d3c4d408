#pragma once

#include <atomic>

#include "io/result/frames.hpp"
#include "io/result/history.hpp"
#include "io/study/grid_job.hpp"
#include "library/changes.hpp"
#include "library/result.hpp"

namespace poisson3d::library {

/// What was seen of a main solve on its way.
struct Record {
  explicit Record(const io::Config& config) : frames(config) {}

  io::History history;
  io::Frames frames;
};

/// A result whose solution is still in its back end's memory.
class Solved final : public Result {
 public:
  Solved(std::shared_ptr<io::GridJob> grid, std::shared_ptr<Solution> solution, io::Summary summary,
         std::shared_ptr<Record> record, Varied varied);

  const io::Summary& summary() const override { return summary_; }
  void analyse() override;
  std::vector<Quantity> volumes() const override { return grid_->config.output.volume; }
  std::optional<int> gpu() const override { return grid_->machine.backend->gpu_number(); }
  SharedArray volume(Quantity quantity, std::optional<int> gpu) override;
  SharedArray values_at(Quantity quantity, const SharedArray& points) override;
  SharedArray unit_potential(const std::string& electrode,
                             std::vector<std::string>& warnings) override;
  std::vector<std::string> save(const std::filesystem::path& path) override;
  std::string picture() override;

  const io::GridJob& grid() const { return *grid_; }
  /// Only for the thread whose turn it is.
  Solution& solution() const { return *solution_; }

 private:
  std::unique_ptr<Solution> solve_unit(int electrode, std::vector<std::string>& warnings);

  std::shared_ptr<io::GridJob> grid_;
  std::shared_ptr<Solution> solution_;
  io::Summary summary_;
  std::atomic<bool> is_analysed_;  ///< The summary then changes no more, and needs no turn.
  std::shared_ptr<Record> record_;
  Varied varied_;
};

}  // namespace poisson3d::library
