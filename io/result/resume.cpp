#include "io/result/resume.hpp"

#include <algorithm>

#include "io/result/reader.hpp"
#include "io/result/tables.hpp"
#include "solver/core/chunks.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

void restore_potential(const hdf5::Group& root, Simulation& simulation) {
  const hdf5::Array potential = root.array("potential");
  std::vector<double> values;
  for (const Box& chunk : chunks_of(simulation.own_nodes())) {
    values.resize(static_cast<std::size_t>(chunk.size()));
    potential.read(hdf5::start_of(chunk), hdf5::count_of(chunk), values);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      throw hdf5::Failure("its potential holds a NaN or an infinity");
    simulation.restore_potential(chunk, values);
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
      hdf5::Shape count = array.shape();
      if (count.empty()) throw hdf5::Failure("its frames have the wrong shape");
      hdf5::Shape start(count.size());
      start.front() = frame;
      count.front() = 1;
      std::vector<double> values(Frames::values_in(config.problem.grid, slice, quantity));
      array.read(start, count, values);
      frames.add(config.settings.precision == Precision::float32
                     ? Samples(std::vector<float>(values.begin(), values.end()))
                     : Samples(values));
    }
  }
}

}  // namespace

void require_resumable(const std::filesystem::path& file, const Config& config,
                       const std::string& datasets_digest) {
  with_stored_file(file, [&](const hdf5::Group& root, bool is_study) {
    if (is_study || !root.has("potential")) {
      throw InputError(
          file, "this file holds no volume of the potential to go on from",
          "resume from a checkpoint, or from a result with 'potential' in output.volume");
    }
    const hdf5::Group input = root.group("input");
    std::string difference = problem_difference(read_config(root), config.resolved);
    if (difference.empty() &&
        (input.has_attribute("datasets_digest") ? input.text("datasets_digest") : "") !=
            datasets_digest) {
      difference = "the contents of a dataset have changed";
    }
    if (difference.empty()) return;
    throw InputError(
        file, "this file is from another problem: " + difference,
        "only 'solver', 'output' and 'exact' may change; run without --resume to start anew");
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

void resume(const std::filesystem::path& file, const Config& config, Simulation& simulation,
            History& history, Frames& frames) {
  with_stored_file(file, [&](const hdf5::Group& root, bool) {
    const Summary summary = read_summary(root);
    if (summary.analysis.conductors.size() != config.problem.conductor_names().size())
      throw hdf5::Failure("it has the wrong conductors");
    std::vector<double> potentials(summary.analysis.conductors.size());
    std::ranges::transform(summary.analysis.conductors, potentials.begin(),
                           [](const Conductor& c) { return c.potential.value_or(0); });
    Progress progress = summary.progress;
    if (summary.settings.precision != config.settings.precision)
      progress = {{progress.last.iteration}};
    for (std::size_t i = 0; i < config.output.slices.size(); ++i)
      restore_frames(root, config, i, frames);
    // The simulation is still at its start, which gives a new slice its first frame.
    frames.capture(0, simulation.solution());
    restore_potential(root, simulation);
    simulation.restore_state(potentials, progress);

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
