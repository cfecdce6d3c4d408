// A result that was read from its file. For what the file does not hold, its structure is assembled
// again around the stored potential.

#include "io/config/rewriting.hpp"
#include "io/file_version.hpp"
#include "io/plot/plot.hpp"
#include "io/result/arrays.hpp"
#include "io/result/shapes.hpp"
#include "io/result/tables.hpp"
#include "library/solved.hpp"

namespace poisson3d::library {
namespace {

SharedArray copy_of(const SharedArray& array, std::optional<int> gpu) {
  SharedArray copy = SharedArray::allocate(array.type, array.shape, gpu);
  copy.write(0, std::as_bytes(std::span(array.first, array.size() * array.type.bytes)));
  return copy;
}

SharedArray read_volume(const io::hdf5::Array& array, const Grid& grid, Quantity quantity) {
  io::hdf5::Shape shape = io::hdf5::count_of(grid.box());
  if (traits_of(quantity).components > 1) shape.push_back(3);
  if (array.shape() != shape) throw io::hdf5::Failure("a volume does not fit its grid");
  return io::read_whole(array);
}

/// On the result's own grid. With an accuracy, its conductors hold best estimates instead.
std::map<std::string, double> potentials_on_the_grid(const io::Summary& summary) {
  std::map<std::string, double> potentials;
  for (const Conductor& conductor : summary.analysis.conductors) {
    double& potential = potentials[conductor.name] = conductor.potential.value_or(0);
    if (!summary.verdict) continue;
    for (const io::Study::Series& series : summary.verdict->study.quantities) {
      if (series.name == "conductors." + conductor.name + ".potential" && !series.values.empty())
        potential = series.values.back();
    }
  }
  return potentials;
}

class Loaded final : public Result {
 public:
  Loaded(const std::filesystem::path& path, const io::hdf5::Group& root)
      : file_(path), summary_(io::read_summary(root)) {
    const io::StoredFields fields(root, summary_, {});
    for (const Quantity quantity : fields.volumes())
      volumes_[quantity] = read_volume(root.array(name_of(quantity)), summary_.grid, quantity);
    for (const std::string& name : root.has("unit_potentials")
                                       ? root.group("unit_potentials").children()
                                       : io::hdf5::Texts()) {
      const io::hdf5::Group unit = root.group("unit_potentials/" + name);
      if (unit.has("potential"))
        unit_potentials_[name] =
            read_volume(unit.array("potential"), summary_.grid, Quantity::potential);
    }
    structure_ = io::with_structure_alone(io::read_config(root), [&](const std::string& dataset) {
      if (!io::holds_given_array(root, dataset)) return false;
      arrays_[dataset] =
          std::make_shared<const io::GivenArray>(io::read_whole(root.array(dataset)));
      return true;
    });
    if (fields.slices().empty() && fields.volumes().empty()) return;
    const std::string slice = fields.first_slice();
    first_slice_ = io::HeatMap::of(fields, summary_, slice, {fields.first_quantity(slice)});
    first_slice_->shapes = io::StoredShapes::read(root, path);
  }

  const io::Summary& summary() const override { return summary_; }
  std::vector<Quantity> volumes() const override {
    std::vector<Quantity> all;
    for (const auto& [quantity, values] : volumes_) all.push_back(quantity);
    return all;
  }

  SharedArray volume(Quantity quantity, std::optional<int> gpu) override {
    if (quantity == Quantity::field && !volumes_.contains(quantity))
      return revived().volume(quantity, gpu);
    return copy_of(stored(quantity), gpu);
  }
  SharedArray values_at(Quantity quantity, const SharedArray& points) override {
    return revived().values_at(quantity, points);
  }
  SharedArray unit_potential(const std::string& electrode,
                             std::vector<std::string>& warnings) override {
    const auto found = unit_potentials_.find(electrode);
    return found != unit_potentials_.end() ? copy_of(found->second, {})
                                           : revived().unit_potential(electrode, warnings);
  }

  std::vector<std::string> save(const std::filesystem::path& path) override {
    if (!file_.is_current())
      throw InputError(file_.file(),
                       "the file has changed since it was loaded, so it cannot be copied");
    io::require_writable(path, {}, "save");
    io::copy_file_whole(file_.file(), path);
    return {};
  }
  std::string picture() override { return first_slice_ ? io::draw_heat_map(*first_slice_) : ""; }

 private:
  const SharedArray& stored(Quantity quantity) const {
    if (const auto found = volumes_.find(quantity); found != volumes_.end()) return found->second;
    throw InputError(file_.file(), "the file holds no volume of the " + name_of(quantity),
                     "solve again with '" + name_of(quantity) + "' in output.volume");
  }

  Solved& revived() {
    const std::scoped_lock lock(reviving_);
    if (revived_) return *revived_;
    const SharedArray& potential = stored(Quantity::potential);
    io::Config config = io::config_from({file_.file(), structure_, {}, arrays_});
    Problem& problem = config.problem;
    problem.structure.grid = summary_.grid;
    problem.structure.probes_read_padding = false;
    problem.exact.reset();
    problem.sources.space_charges.clear();
    problem.sources.neutralize = true;
    const std::map<std::string, double> potentials = potentials_on_the_grid(summary_);
    const Guess guess = guess_from(problem.structure, potential, potentials);
    Machine machine = Machine::choose({"cpu"}, problem, config.settings, {});
    const auto grid = std::make_shared<io::GridJob>(std::move(config), std::move(machine));
    std::shared_ptr<Solution> solution =
        grid->job.solver().adopt(grid->config.problem.sources, guess);
    revived_ = std::make_unique<Solved>(grid, std::move(solution), summary_, nullptr, Varied{});
    return *revived_;
  }

  io::FileVersion file_;
  io::Summary summary_;
  std::string structure_;
  std::map<Quantity, SharedArray> volumes_;
  std::map<std::string, SharedArray> unit_potentials_;
  io::GivenArrays arrays_;
  std::optional<io::HeatMap> first_slice_;
  std::mutex reviving_;
  std::unique_ptr<Solved> revived_;
};

}  // namespace

std::shared_ptr<Result> load_result(const std::filesystem::path& path) {
  std::shared_ptr<Result> result;
  io::with_stored_file(path, [&](const io::hdf5::Group& root, bool is_study) {
    if (is_study)
      throw InputError(path, "this is a study, which holds no fields",
                       "read it with 'poisson3d inspect --json'");
    result = std::make_shared<Loaded>(path, root);
  });
  return result;
}

}  // namespace poisson3d::library
