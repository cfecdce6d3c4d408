#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "io/config/given_array.hpp"
#include "solver/job.hpp"
#include "solver/plan.hpp"

namespace poisson3d::io {

struct SliceRequest {
  std::string name;
  int axis = 2;
  double position = 0;
  Index every = 0;  ///< The iterations from one frame to the next; 0 for no frames.
  std::vector<Quantity> quantities;
  std::string place;

  Section section(const Grid& grid) const;
};

/// The slice that is taken where none is named: the plane of a flat grid, or else across the middle
/// of z.
inline constexpr const char* default_slice = "mid";
/// Its axis's name, and its position.
std::pair<const char*, double> default_plane(const Grid& grid);

struct Output : Requests {
  std::filesystem::path file;
  std::string file_place;
  /// False on all ranks but the first. They take part in all sampling, and keep nothing.
  bool is_kept = true;
  std::vector<Quantity> volume;
  std::vector<SliceRequest> slices;
  int compression = 0;
  double checkpoint_seconds = 600;
  bool returns_potential = false;  ///< Whether the library is to hand it over whole.

  /// Whether a volume or a slice holds it.
  bool shows(Quantity quantity) const;
  bool keeps_potential() const { return std::ranges::count(volume, Quantity::potential) > 0; }
};

/// What the key `accuracy` asks for.
struct Accuracy {
  double target = 0;
  double max_seconds = infinity;
  GridLadder ladder{};
};

struct Config {
  Problem problem;  ///< With an accuracy, on the first grid of its ladder.
  std::optional<Accuracy> accuracy;
  Settings settings;
  Output output;
  std::string length_unit;  ///< "1" without units.
  /// YAML that repeats the run.
  std::string resolved;
  /// The config's own file, and all that it reads.
  std::vector<std::filesystem::path> inputs;
  /// Of the contents of all datasets; empty if there are none. The first thread to ask reads them.
  std::shared_future<std::string> datasets_digest;
  GivenArrays arrays;
  std::vector<std::string> warnings;

  Workload workload() const;
};

/// A config as a program states it.
struct ConfigSource {
  std::filesystem::path file;
  std::optional<std::string> text{};    ///< Stands for the file's contents.
  std::vector<std::string> settings{};  ///< Each is a "key.path=value".
  GivenArrays arrays{};
  /// Whether a program wrote the text, so that messages name keys, and not its lines.
  bool is_generated = false;
};

/// Throws an `InputError` for any fault in the config.
Config config_from(const ConfigSource& source);
inline Config load_config(const std::filesystem::path& file,
                          const std::vector<std::string>& settings = {}) {
  return config_from(ConfigSource{file, std::nullopt, settings});
}
/// For bytes that stand for the contents of `file`.
inline Config parse_config(std::string_view bytes, const std::filesystem::path& file,
                           const std::vector<std::string>& settings = {}) {
  return config_from(ConfigSource{file, std::string(bytes), settings});
}

/// Names the first thing in which the problems of two resolved configs differ; empty if none.
std::string problem_difference(const std::string& before, const std::string& now);
/// Whether two such configs ask for the same figures, to the same accuracy.
bool ask_for_the_same_figures(const std::string& before, const std::string& now);
/// As `problem_difference`, but `accuracy`, `solver`, `output` and `exact` count too. Only the
/// files' paths may differ.
std::string config_difference(const std::string& before, const std::string& now);

}  // namespace poisson3d::io
