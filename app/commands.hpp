#pragma once

// Each command returns its exit code, or throws an `Error`.

#include <optional>
#include <string>
#include <vector>

#include "solver/backend/team.hpp"

namespace poisson3d::app {

namespace exit_code {
inline constexpr int done = 0;
inline constexpr int machine_failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int not_converged = 3;
inline constexpr int order_missed = 4;
}  // namespace exit_code

struct JobOptions {
  Team* team = &Team::alone();
  std::string config;
  std::vector<std::string> settings;
  std::optional<std::string> output;
  std::string backend = "auto";
  std::optional<int> device;
  std::optional<int> threads;
  std::optional<std::string> resume;
  std::optional<std::string> accuracy;
  bool json = false;
  bool quiet = false;
};

struct StudyOptions {
  int levels = 3;
  std::optional<double> expected_order;
};

/// Each is as it was typed.
struct ImageOptions {
  std::optional<std::string> values, axis, subdivide, dataset, shape, type, byte_order, voxel_size,
      crop;
  bool periodic = false;
};

/// What to take from a stored file.
struct ViewOptions {
  std::string file;
  std::optional<std::string> slice, at, from, to, table;
  int points = 0;
  std::string quantity;
  std::string unit_potential;
  std::string axis;
  std::string format;
  bool json = false;
  bool history = false;
  bool logarithmic = false;
  std::string picture;
  std::optional<std::string> window, range, aspect;  ///< As they were typed.
  std::vector<std::string> settings;                 ///< For the picture of a config.
};

int run(const JobOptions& options);
int check(const JobOptions& options);
int converge(const JobOptions& options, const StudyOptions& study_options);
/// Its `config` is the image.
int effective(const JobOptions& options, const ImageOptions& image);
int inspect(const ViewOptions& options);
int plot(const ViewOptions& options);

}  // namespace poisson3d::app
