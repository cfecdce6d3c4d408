#include "poisson3d.hpp"

#include "io/text.hpp"
#include "library/session.hpp"
#include "library/visit.hpp"
#include "solver/analysis/values_in_box.hpp"

namespace poisson3d {
namespace {

/// Every call from the host passes through here, for its settings and for its exceptions.
template <class Work>
auto as_guest(Work&& work) {
  const library::Visit visit;
  try {
    return work();
  } catch (const InputError& error) {
    throw std::invalid_argument(io::message_of(error));
  } catch (const Error& error) {
    throw std::runtime_error(io::message_of(error));
  }
}

Answer answer_of(const library::Solved& solved) {
  const io::Summary& summary = solved.summary();
  const Grid& grid = summary.grid;
  Answer answer;
  answer.status = name_of(summary.status);
  answer.iterations = summary.progress.last.iteration;
  answer.max_error = summary.progress.last.max_error;
  answer.nodes = grid.nodes();
  if (solved.grid().config.output.keeps_potential())
    answer.potential = values_in_box(solved.solution(), Quantity::potential, grid.box());
  answer.energy = summary.analysis.energy;
  for (const auto& [name, potential, charge] : summary.analysis.conductors) {
    answer.charges[name] = charge;
    if (potential) answer.potentials[name] = *potential;
  }
  for (const auto& [name, at, probe] : summary.probes)
    answer.probes[name] = {probe.potential, probe.field};
  answer.capacitance = summary.capacitance.rows();
  answer.warnings = summary.warnings;
  answer.x = grid[0].coordinates();
  answer.y = grid[1].coordinates();
  answer.z = grid[2].coordinates();
  if (!summary.verdict) return answer;
  const io::Verdict& verdict = *summary.verdict;
  answer.accuracy = {verdict.target, verdict.reached, verdict.is_met()};
  for (const io::Study::Series& series : verdict.study.quantities) {
    if (const std::optional<double> bar = series.trend().uncertainty)
      answer.uncertainties[series.name] = *bar;
  }
  return answer;
}

SharedArray::Shape shape_of(Int3 counts) { return {counts[2], counts[1], counts[0]}; }

library::Variation variation_of(const Changes& changes, const Grid& grid) {
  library::Variation variation{changes.potentials, changes.charges};
  if (!changes.points.empty()) {
    variation.points = SharedArray::over({changes.points.front().data(), 4 * changes.points.size()},
                                         {std::ssize(changes.points), 4});
  }
  if (changes.density.empty()) return variation;
  const Index cells = Box::of(grid.cell_counts()).size();
  const Index count = std::ssize(changes.density);
  if (count != cells && count != grid.box().size()) {
    throw InputError("density", "it has " + std::to_string(count) + " values",
                     "the grid has " + std::to_string(grid.box().size()) + " nodes and " +
                         std::to_string(cells) + " cells");
  }
  variation.density = SharedArray::over(
      changes.density, shape_of(count == cells ? grid.cell_counts() : grid.nodes()));
  return variation;
}

Guess guess_of(const Answer* earlier, const Structure& structure) {
  if (earlier == nullptr) return {};
  const bool is_whole = std::ssize(earlier->potential) == Box::of(earlier->nodes).size();
  return library::guess_from(
      structure,
      SharedArray::over(earlier->potential, shape_of(is_whole ? earlier->nodes : Int3{})),
      earlier->potentials);
}

io::Config config_for_answers(const std::string& text, const SolveOptions& options) {
  io::Config config = io::parse_config(text, options.config_name, options.settings);
  // An answer has no place for slices and unit potentials, nor for the distance from `exact`.
  config.output.slices.clear();
  config.output.unit_potentials.clear();
  config.problem.exact.reset();
  config.output.returns_potential = config.output.keeps_potential();
  std::erase_if(config.output.volume, [](Quantity q) { return q != Quantity::potential; });
  return config;
}

}  // namespace

struct Solver::State {
  library::Session session;
};

Solver::Solver(const std::string& config, const SolveOptions& options)
    : state_(as_guest([&] {
        return new State{{config_for_answers(config, options), {{options.backend}}}};
      })) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Answer Solver::solve(const Changes& changes) {
  if (!state_) throw std::logic_error("this solver was moved from");
  return as_guest([&] {
    const Structure& structure = state_->session.structure();
    return answer_of(*state_->session.solve(variation_of(changes, structure.grid),
                                            guess_of(changes.guess.answer, structure)));
  });
}

Answer solve(const std::string& config, const SolveOptions& options) {
  return as_guest([&] {
    const library::SessionOptions once{.machine = {options.backend}, .solves_again = false};
    const std::shared_ptr<library::Solved> solved =
        library::Session(config_for_answers(config, options), once).solve({});
    return answer_of(*solved);
  });
}

}  // namespace poisson3d
