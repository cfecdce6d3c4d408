#include "io/result/resume.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/result/reader.hpp"
#include "io/result/tables.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

/// But for rounding, in which two machines may differ.
bool has_same_nodes(const Grid& stored, const Grid& grid) {
  return std::ranges::equal(stored.axes, grid.axes, [](const Axis& first, const Axis& second) {
    const auto is_same = [&](double a, double b) {
      return std::fabs(a - b) <= 1e-3 * second.least_step();
    };
    return std::ranges::equal(first.coordinates(), second.coordinates(), is_same);
  });
}

void restore_potential(const hdf5::Group& root, const Grid& grid, Iterate& iterate) {
  // A converged result does not hold the padding of free space, which then starts from 0.
  const Box padded = iterate.padded_nodes();
  const bool has_padding = root.has("padding/potential") &&
                           root.array("padding/potential").shape() == hdf5::count_of(padded);
  const hdf5::Array potential = root.array(has_padding ? "padding/potential" : "potential");
  const Box stored = has_padding ? padded : grid.box();
  std::vector<double> values;
  for (const Box& chunk : chunks_of(iterate.own_nodes().intersection(stored))) {
    values.resize(static_cast<std::size_t>(chunk.size()));
    potential.read(hdf5::start_of(chunk.moved({-stored.lo[0], -stored.lo[1], -stored.lo[2]})),
                   hdf5::count_of(chunk), values);
    if (!iterate.accepts(values)) throw hdf5::Failure("its potential holds a NaN or an infinity");
    iterate.set_potential(chunk, values);
  }
}

/// Takes the stored frames that the slice still asks for: none, if it has moved or gained a
/// quantity.
void restore_frames(const hdf5::Group& root, const Config& config, std::size_t index,
                    Frames& frames) {
  const SliceRequest& slice = config.output.slices[index];
  const std::vector<Quantity> quantities = Frames::framed(slice);
  if (quantities.empty() || !root.has("slices/" + slice.name)) return;
  const hdf5::Group group = root.group("slices/" + slice.name);
  const auto is_stored = [&](Quantity quantity) {
    return group.has(name_of(quantity) + "_frames");
  };
  if (group.text("normal") != axis_names.at(slice.axis) ||
      read_column(group, "position", 1).front() != slice.position ||
      !std::ranges::all_of(quantities, is_stored)) {
    return;
  }
  const std::vector<double> iterations = group.array("iteration").read();
  for (std::size_t frame = 0; frame < iterations.size(); ++frame) {
    const Index iteration = to_count(iterations[frame]);
    if (iteration % slice.every != 0) continue;
    frames.begin(index, iteration);
    for (const Quantity quantity : quantities) {
      const hdf5::Array array = group.array(name_of(quantity) + "_frames");
      for (const SlicePiece& piece : pieces_of(slice, config.problem.structure.grid)) {
        const std::vector<double> values =
            read_block(array, quantity, piece.start(frame), piece.count(1));
        frames.add(config.settings.precision == Precision::float32
                       ? Samples(std::vector<float>(values.begin(), values.end()))
                       : Samples(values));
      }
    }
  }
}

}  // namespace

void require_resumable(const std::filesystem::path& file, const Config& config,
                       const std::string& datasets_digest) {
  with_stored_file(file, [&](const hdf5::Group& root, bool is_study) {
    // A search goes on from its figures, and chooses its own nodes.
    const bool is_search = !is_study && config.accuracy && root.has("accuracy");
    if (is_study || !(is_search || root.has("potential"))) {
      throw InputError(
          file, "this file holds no volume of the potential to go on from",
          "resume from a checkpoint, or from a result with 'potential' in output.volume");
    }
    const hdf5::Group input = root.group("input");
    std::string difference = problem_difference(read_config(root), config.resolved);
    if (difference.empty() &&
        (input.has_attribute("datasets_digest") ? input.text("datasets_digest") : "") !=
            datasets_digest) {
      difference = "the contents of a dataset or a mesh have changed";
    }
    if (difference.empty() && !is_search &&
        !has_same_nodes(read_summary(root).grid, config.problem.structure.grid))
      difference = "its nodes lie elsewhere";
    if (difference.empty()) return;
    throw InputError(file, "this file is from another problem: " + difference,
                     "only 'accuracy', 'solver', 'output' and 'exact' may change; run without "
                     "--resume to start anew");
  });
}

std::optional<Index> resumable_iteration(const std::filesystem::path& file, const Config& config,
                                         const std::string& datasets_digest) {
  std::optional<Index> iteration;
  try {
    require_resumable(file, config, datasets_digest);
    with_stored_file(file, [&](const hdf5::Group& root, bool) {
      iteration = to_count(root.number("iterations"));
    });
  } catch (const InputError&) {
    return std::nullopt;
  }
  return iteration;
}

std::optional<Verdict> stored_search(const std::filesystem::path& file, const Config& config) {
  std::optional<Verdict> verdict;
  with_stored_file(file, [&](const hdf5::Group& root, bool) {
    if (ask_for_the_same_figures(read_config(root), config.resolved))
      verdict = read_summary(root).verdict;
  });
  return verdict;
}

bool holds_iterate_on(const std::filesystem::path& file, const Grid& grid) {
  bool holds = false;
  with_stored_file(file, [&](const hdf5::Group& root, bool) {
    holds = root.has("potential") && has_same_nodes(read_summary(root).grid, grid);
  });
  return holds;
}

std::string resume_signature(const std::filesystem::path& file) {
  std::string signature;
  with_stored_file(file, [&](const hdf5::Group& root, bool) {
    const Summary summary = read_summary(root);
    signature = fmt::format("{} {} {}", summary.progress.last.iteration, summary.analysis.energy,
                            summary.seconds.solve);
  });
  return signature;
}

void resume(const std::filesystem::path& file, const Config& config, Iterate& iterate,
            History& history, Frames& frames) {
  with_stored_file(file, [&](const hdf5::Group& root, bool) {
    const Summary summary = read_summary(root);
    if (summary.analysis.conductors.size() != config.problem.structure.conductor_names().size())
      throw hdf5::Failure("it has the wrong conductors");
    std::vector<double> potentials(summary.analysis.conductors.size());
    std::ranges::transform(summary.analysis.conductors, potentials.begin(),
                           [](const Conductor& c) { return c.potential.value_or(0); });
    Progress progress = summary.progress;
    if (summary.settings.precision != config.settings.precision)
      progress = {{progress.last.iteration}};
    for (std::size_t i = 0; i < config.output.slices.size(); ++i)
      restore_frames(root, config, i, frames);
    // The iterate is still at its start, which gives a new slice its first frame.
    frames.capture(0, iterate);
    restore_potential(root, config.problem.structure.grid, iterate);
    iterate.set_state(potentials, progress);

    history = read_history(root);
    // A run that ended between two checks added one that an unbroken run would not have.
    if (config.settings.method == Method::jacobi && summary.settings.method == Method::jacobi &&
        history.stride == 1 && summary.status == Status::max_iterations &&
        progress.last.iteration < config.settings.max_iterations && !history.rows.empty() &&
        history.rows.back().iteration % config.settings.check_every != 0) {
      history.rows.pop_back();
      --history.checks;
    }
  });
}

}  // namespace poisson3d::io
