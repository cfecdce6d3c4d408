#include "library/solved.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/config/input_array.hpp"
#include "io/config/rewriting.hpp"
#include "io/encoding.hpp"
#include "io/plot/plot.hpp"
#include "io/report/progress.hpp"
#include "io/report/warnings.hpp"
#include "io/result/writer.hpp"
#include "io/result/xdmf.hpp"
#include "io/text.hpp"
#include "library/visit.hpp"

namespace poisson3d::library {
namespace {

/// Puts the config's arrays into the file, so that the config that goes with them repeats the run.
/// Returns false if one is left out.
bool store_arrays(io::Config& config, io::ResultWriter& writer) {
  bool is_whole = true;
  const auto store = [&](const std::string& name) -> std::optional<std::string> {
    const auto found = config.arrays.find(name);
    if (found != config.arrays.end() && found->second->is_unchanged())
      return writer.write_input(found->second->array());
    is_whole = false;
    return std::nullopt;
  };
  config.resolved = io::with_arrays_stored(config.resolved, config.output.file, store);
  return is_whole;
}

}  // namespace

Solved::Solved(std::shared_ptr<io::GridJob> grid, std::shared_ptr<Solution> solution,
               io::Summary summary, std::shared_ptr<Record> record, Varied varied)
    : grid_(std::move(grid)),
      solution_(std::move(solution)),
      summary_(std::move(summary)),
      is_analysed_(!summary_.lacks_analysis),
      record_(std::move(record)),
      varied_(std::move(varied)) {}

void Solved::analyse() {
  if (is_analysed_) return;
  const auto turn = take_turn(*grid_);
  if (is_analysed_) return;
  grid_->job.analyse(*solution_, summary_);
  summary_.seconds.write += summary_.analysis_seconds;
  io::add_warnings(summary_.warnings, io::charge_warnings(summary_), false);
  is_analysed_ = true;
}

SharedArray Solved::volume(Quantity quantity, std::optional<int> gpu) {
  const auto turn = take_turn(*grid_);
  return solution_->volume(quantity, gpu);
}

SharedArray Solved::values_at(Quantity quantity, const SharedArray& points) {
  if (points.shape.size() != 2 || points.shape[1] != 3) {
    throw InputError("points",
                     fmt::format("the array has the shape ({}), but points are (N, 3)",
                                 fmt::join(points.shape, ", ")),
                     "each row is x, y and z");
  }
  const auto turn = take_turn(*grid_);
  return solution_->values_at(quantity, points);
}

std::unique_ptr<Solution> Solved::solve_unit(int electrode, std::vector<std::string>& warnings) {
  const Structure& structure = grid_->config.problem.structure;
  const std::string& name = structure.electrodes[electrode].name;
  io::ProgressWatcher watcher(summary_.settings, name + " at 1: ");
  std::unique_ptr<Solution> unit =
      grid_->job.solver().solve(Sources::unit(structure, electrode, false), {}, watcher);
  if (const Status status = unit->outcome().status; status != Status::converged)
    warnings.push_back(unit_solve_warning(name, status));
  return unit;
}

SharedArray Solved::unit_potential(const std::string& electrode,
                                   std::vector<std::string>& warnings) {
  const std::vector<Electrode>& electrodes = grid_->config.problem.structure.electrodes;
  std::vector<std::string> names(electrodes.size());
  std::ranges::transform(electrodes, names.begin(), &Electrode::name);
  const auto number = static_cast<int>(std::ranges::find(names, electrode) - names.begin());
  if (number == std::ssize(names)) {
    throw InputError("unit_potential", "there is no electrode named " + io::quote(electrode),
                     io::suggest(electrode, names, "the electrodes are"));
  }
  const auto turn = take_turn(*grid_);
  return solve_unit(number, warnings)->volume(Quantity::potential, {});
}

std::vector<std::string> Solved::save(const std::filesystem::path& path) {
  analyse();
  const auto turn = take_turn(*grid_);
  io::Config config = grid_->config;
  config.output.file = path;
  config.arrays.insert(varied_.arrays.begin(), varied_.arrays.end());
  io::Summary summary = summary_;
  summary.output = io::to_utf8(path.string());
  std::vector<std::string> settings = varied_.settings;
  settings.push_back("output.file=" + io::yaml_text(summary.output));
  config.resolved = io::with_changes(config.resolved, settings, varied_.more_sources);
  io::require_writable(path, config.inputs, "save");
  if (io::needs_xdmf(config)) io::require_writable(io::xdmf_path(path), config.inputs, "save");

  io::ResultWriter writer(path, config);
  if (summary.status != Status::converged && config.output.keeps_potential())
    writer.write_padding(*solution_);
  writer.write_solution(*solution_, config.output.volume, record_->frames,
                        summary.progress.last.iteration);
  std::vector<std::string> warnings;
  for (const int e : config.output.unit_potentials) {
    const std::string& name = config.problem.structure.electrodes[e].name;
    const std::unique_ptr<Solution> unit = solve_unit(e, warnings);
    writer.write_unit_potential(name, *unit);
    if (!config.accuracy)
      summary.unit_potentials.push_back({name, grid_->job.read_probes(*unit), {}});
  }
  std::string digest;
  if (store_arrays(config, writer)) {
    digest = config.datasets_digest.get();
    for (const auto& [name, given] : varied_.arrays)
      digest += fmt::format("{:016x}", io::InputArray(io::as_stored(given, name)).digest());
  } else {
    warnings.emplace_back(
        "the file holds the whole result, but its config cannot repeat the run: an array has "
        "changed since the solve, or was given to one solve on a GPU or a graded grid");
  }
  writer.finish(summary, record_->history, digest);
  io::update_xdmf(config);
  return warnings;
}

std::string Solved::picture() {
  const auto turn = take_turn(*grid_);
  const io::Config& config = grid_->config;
  const Grid& grid = summary_.grid;
  const auto [across, position] = io::default_plane(grid);
  const io::SliceRequest slice =
      config.output.slices.empty()
          ? io::SliceRequest{{}, across[0] - 'x', position, 0, {Quantity::potential}, {}}
          : config.output.slices.front();
  const io::Channel channel{std::ranges::min(slice.quantities)};
  io::HeatMap map{io::Plane::of(*solution_, grid, slice, channel),
                  io::Plane::of(*solution_, grid, slice, {}),
                  {},
                  grid,
                  channel.name(),
                  summary_.units.of(channel.quantity),
                  summary_.units.length};
  map.shapes = io::StoredShapes::of(config.problem.structure);
  return io::draw_heat_map(map);
}

}  // namespace poisson3d::library
