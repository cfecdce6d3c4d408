#include "io/report/effective.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/report/console.hpp"
#include "io/report/progress.hpp"
#include "io/report/text.hpp"
#include "io/report/warnings.hpp"
#include "io/result/effective_file.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

class ShownImageSolves final : public ImageObserver {
 public:
  ShownImageSolves(double tolerance, EffectiveWriter* writer)
      : settings_{.tolerance = tolerance}, writer_(writer) {}

  Monitor& watch(const std::string& label) override {
    return watcher_.emplace(settings_, label + ": ");
  }
  bool wants_fields() const override { return writer_ != nullptr; }
  void take_fields(int axis, const Box& voxels, const std::vector<double>& potentials,
                   const std::vector<double>& fluxes) override {
    writer_->write_fields(axis, voxels, potentials, fluxes);
  }

 private:
  Settings settings_;
  EffectiveWriter* writer_;
  std::optional<ProgressWatcher> watcher_;
};

void require_room_for_fields(const std::filesystem::path& output, const ImageJob& job) {
  require_writable(output, job.inputs, "-o");
  const double bytes = 4.0 * sizeof(double) *
                       static_cast<double>(Box::of(subdivided(job.image, job.settings)).size() *
                                           std::ssize(job.settings.axes));
  if (const double free = free_bytes_at(output); bytes > free) {
    throw InputError("-o",
                     fmt::format("the fields take {}, and the disk has {} free", bytes_text(bytes),
                                 bytes_text(free)),
                     "write elsewhere, or take one axis");
  }
}

std::string figure_text(double value) {
  return std::isnan(value) ? "-" : fmt::format("{:.5g}", value);
}

}  // namespace

Effective run_effective(ImageRequest request, const MachineRequest& machine_request,
                        const std::optional<std::filesystem::path>& output) {
  request.keeps_fields = output.has_value();
  const ImageJob job = read_image_job(request);
  if (output) require_room_for_fields(*output, job);
  const Machine machine = machine_for(machine_request, job.image, job.settings);
  note_machine(machine);
  std::optional<EffectiveWriter> writer;
  if (output) writer.emplace(*output, job.image, job.settings);
  ShownImageSolves observer(job.settings.tolerance, writer ? &*writer : nullptr);
  Effective found = find_effective(*machine.backend, job.image, job.settings, observer);
  if (writer) writer->finish(found);
  return found;
}

std::string effective_text(const Effective& found) {
  std::string text = labelled(
      "image",
      fmt::format("{} voxels, porosity {:.5g}", fmt::join(found.voxels, " x "), found.porosity()));
  for (const Phase& phase : found.phases) {
    text += labelled("label", fmt::format("{} has the value {:g}, and fills {:.4g}%", phase.label,
                                          phase.value, 100 * phase.fraction));
  }
  Table table{{"axis", "conductivity", "lower", "upper", "tortuosity", "tortuosity_cells",
               "formation_factor", "connected_porosity"}};
  for (const Transport& along : found.axes) {
    table.rows.push_back({axis_names.at(along.axis)});
    for (const double figure :
         {along.conductivity(), along.lower, along.upper, found.tortuosity(along),
          found.tortuosity_cells(along), found.formation_factor(along), along.connected_porosity})
      table.rows.back().emplace_back(figure_text(figure));
  }
  text += "\n" + table.aligned();
  for (const Transport& along : found.axes) {
    if (!along.percolates())
      text += fmt::format("There is no path along {}.\n", axis_names.at(along.axis));
  }
  if (!found.tensor) return text;
  Table tensor{{"tensor", "x", "y", "z"}};
  for (int axis = 0; axis < 3; ++axis) {
    const Vec3& row = found.tensor->at(axis);
    tensor.rows.push_back(
        {axis_names.at(axis), figure_text(row[0]), figure_text(row[1]), figure_text(row[2])});
  }
  return text + "\n" + tensor.aligned();
}

}  // namespace poisson3d::io
