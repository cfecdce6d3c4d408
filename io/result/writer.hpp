#pragma once

#include "io/config/config.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/result/draft.hpp"
#include "io/result/frames.hpp"
#include "io/result/history.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::io {

/// Writes a result or a checkpoint. Nothing appears under its name before `finish`. A write that
/// fails throws a `MachineError`.
class ResultWriter {
 public:
  /// `wants_stop` is asked between the chunks of each volume.
  ResultWriter(const std::filesystem::path& path, const Config& config,
               std::function<bool()> wants_stop = {});

  /// The volumes, and the slices with their frames, of which the last is that of `iteration`. This
  /// and the next return false if they were stopped, and the file is then of no use.
  bool write_solution(Solution& solution, const std::vector<Quantity>& volumes, Frames& frames,
                      Index iteration);
  bool write_unit_potential(const std::string& name, Solution& solution);
  /// The potential with the padding of free space, if there is any, for a run that may be resumed.
  void write_padding(Solution& solution);
  /// Stores an array that the config names, and returns its dataset's name.
  std::string write_input(const SharedArray& array);
  /// The file takes the name `elsewhere`, if there is one, in place of its own.
  void finish(const Summary& summary, const History& history, const std::string& datasets_digest,
              const std::filesystem::path& elsewhere = {});

 private:
  template <class Work>
  void guarded(Work&& work);
  void write_volumes(const hdf5::Group& group, Solution& solution,
                     const std::vector<Quantity>& quantities, bool is_unit);
  void write_vtk(const std::vector<Quantity>& volumes);

  const Config* config_;
  std::function<bool()> wants_stop_;
  bool was_stopped_ = false;
  Draft draft_;
  hdf5::Group root_;
};

/// The NAME of the files that go beside a result.
std::filesystem::path without_hdf5_extension(std::filesystem::path path);
/// NAME.checkpoint.h5, beside the result.
std::filesystem::path checkpoint_path(const std::filesystem::path& result);

}  // namespace poisson3d::io
