#pragma once

// The one driver, which `run`, `converge` and the library share: the solves that a config asks for,
// and the figures that follow from them.

#include "solver/model/problem.hpp"
#include "solver/starts.hpp"
#include "solver/superposition.hpp"

namespace poisson3d {

/// What is wanted besides the potential and its analysis.
struct Requests {
  std::vector<NamedProbe> probes{};  ///< Their values are not read.
  bool capacitance = false;
  std::vector<int> unit_potentials{};  ///< By their electrodes' numbers.
  bool limits = false;                 ///< Whether to find out which figures have a limit.
};

/// What a solve with one electrode at 1 yields besides its fields.
struct UnitFigures {
  std::string electrode;
  std::vector<NamedProbe> probes;
  Limits limits;
};

/// The figures of a job.
struct Report {
  Status status = Status::converged;  ///< Of the first solve that did not converge.
  Progress progress;                  ///< Of the main solve.
  std::optional<Vec3> change_at;      ///< Likewise.
  Index bound_iterations = 0;         ///< Of all solves together.
  double largest_error = 0;           ///< The largest `max_error` of any solve.
  double analysis_seconds = 0;        ///< What the analysis and the probes took.
  bool lacks_analysis = false;        ///< And the probes: see `Job::defer_analysis`.
  Analysis analysis;
  std::vector<NamedProbe> probes;
  Capacitance capacitance;
  std::vector<UnitFigures> unit_potentials;
  /// These are found on request: of the main solve, and of each column of the capacitance matrix.
  Limits limits;
  std::vector<Limits> column_limits;
  std::vector<std::string> warnings;
};

/// Follows a job. As it stands, it shows nothing and keeps nothing.
class JobObserver {
 public:
  JobObserver() = default;
  JobObserver(const JobObserver&) = delete;
  JobObserver& operator=(const JobObserver&) = delete;
  virtual ~JobObserver() = default;

  virtual Watcher& watch_main_solve() { return silent_; }
  /// For the solve with one electrode at 1. The watcher is in use until the next call.
  virtual Watcher& watch_unit_solve(const std::string& /*electrode*/) { return silent_; }

  /// The main solve has ended, and the report holds its figures. Returning false ends the job as
  /// `interrupted`.
  virtual bool solved(Solution& /*solution*/, const Report& /*report*/) { return true; }
  /// Likewise for a unit potential.
  virtual bool solved_unit(const std::string& /*electrode*/, Solution& /*solution*/) {
    return true;
  }

 private:
  Watcher silent_;
};

/// A problem on a back end, which must outlive it. So must the problem.
class Job {
 public:
  /// Assembles. Throws an `InputError` for a problem that cannot be solved as stated.
  Job(Backend& backend, const Problem& problem, const Settings& settings, Requests requests = {});

  /// Solves for the problem's own sources, or for others.
  Report run(JobObserver& observer, const Guess& guess = {}) {
    return run(problem_->sources, observer, guess);
  }
  Report run(const Sources& sources, JobObserver& observer, const Guess& guess = {});

  /// From now on a solve that is given no guess starts from the answer that is kept there, and
  /// leaves its own. Null ends that.
  void use(Starts* starts) { starts_ = starts; }

  /// From now on a main solve that is given no guess may be a sum of up to so many earlier ones.
  /// The settings must stop on `max_error`.
  void superpose(std::size_t most_kept) { superposition_.emplace(most_kept); }
  /// For a caller that solves for them when it needs them.
  void leave_out_unit_potentials() { requests_.unit_potentials.clear(); }
  /// From now on a main solve that converges is not analysed, until the caller asks for that.
  void defer_analysis() { defers_analysis_ = true; }
  /// Frees all that serves only to make further solves faster.
  void drop_tables();

  Team& team() { return *team_; }
  engine::Solver& solver() { return *solver_; }
  /// The main solution of the last run.
  Solution& solution() { return *solution_; }
  /// The same, to keep past the next run. This job must outlive it.
  std::shared_ptr<Solution> shared_solution() const { return solution_; }
  /// Sets the analysis and the probes of a report, from any iterate.
  void analyse(Solution& solution, Report& report) const;
  std::vector<NamedProbe> read_probes(Solution& solution) const;

 private:
  std::unique_ptr<Solution> solve(const Sources& sources, const Guess& guess, Watcher& watcher);
  /// With `shares_solves`, the columns' solves give the unit potentials too.
  void solve_capacitance(bool shares_solves, JobObserver& observer, Report& report);
  void solve_block(const std::vector<int>& block, JobObserver& observer, Report& report);
  void note_outcome(int electrode, const Outcome& outcome, Report& report) const;
  void solve_unit(int electrode, bool is_column, bool is_potential, JobObserver& observer,
                  Report& report);
  Limits limits_for(const Sources& sources) const;

  const Problem* problem_;
  Team* team_;
  Requests requests_;
  bool defers_analysis_ = false;
  Starts* starts_ = nullptr;
  std::size_t solves_ = 0;  ///< Of the present run.
  std::unique_ptr<engine::Solver> solver_;
  std::optional<Superposition> superposition_;
  std::shared_ptr<Solution> solution_;
  /// The matrix and its columns' limits, which do not depend on the sources.
  std::optional<std::pair<Capacitance, std::vector<Limits>>> known_capacitance_;
};

/// For a solve with one electrode at 1 that did not converge.
std::string unit_solve_warning(const std::string& electrode, Status status);

/// Checks a problem of any size as a job does, without memory for its fields, and returns its
/// warnings.
std::vector<std::string> validate(const Problem& problem, const Settings& settings);

}  // namespace poisson3d
