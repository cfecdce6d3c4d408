#include <fmt/format.h>
#include <fmt/ranges.h>

#include <malloc.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <new>

#include "app/commands.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/report/levels.hpp"
#include "io/result/reader.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"
#include "solver/backend/mpi/launch.hpp"
#include "solver/backend/select.hpp"

namespace poisson3d::app {
namespace {

constexpr const char* examples = R"(Examples:
  poisson3d run problem.yaml --set grid.nodes=129 -o fine.h5
  poisson3d inspect fine.h5 --slice mid
  poisson3d plot fine.h5 -o potential.svg
  poisson3d converge problem.yaml --levels 4
  poisson3d effective rock.tif --axis z

Exit codes: 0 done, 1 the machine failed, 2 bad input, 3 not converged,
4 --expect-order missed, 130 and 143 stopped by a signal.)";

CLI::Validator one_of(const std::vector<std::string>& words) {
  return CLI::IsMember(words, CLI::ignore_case);
}

CLI::App* add_job(CLI::App& app, const std::string& name, const std::string& purpose,
                  JobOptions& options, const std::string& input = "CONFIG",
                  const std::string& about_input = "The problem, in YAML; - for standard input") {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option(input, options.config, about_input)->required();
  command->add_option("--set", options.settings, "Change a value of the config; may be repeated")
      ->type_name("KEY.PATH=VALUE")
      ->allow_extra_args(false);
  command->add_option("--backend", options.backend, "Where to solve; auto is the default")
      ->transform(one_of({"auto", "cpu", "cuda"}));
  command->add_option("--device", options.device, "The GPU's number, from 0");
  command->add_option("--threads", options.threads, "CPU threads; one for each core by default")
      ->check(CLI::Range(1, 1024));
  command->add_flag("--json", options.json, "Print one JSON object");
  command->add_flag("-q,--quiet", options.quiet,
                    "Print only warnings, errors and what --json asks for");
  return command;
}

void add_accuracy(CLI::App& command, JobOptions& options) {
  command
      .add_option("--accuracy", options.accuracy,
                  "Choose grids until the figures are this good, as in 1e-3")
      ->type_name("A");
}

CLI::App* add_view(CLI::App& app, const std::string& name, const std::string& purpose,
                   ViewOptions& options) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("FILE", options.file, "A result, a checkpoint or a study")->required();
  CLI::Option* slice = command->add_option("--slice", options.slice,
                                           "A stored slice's name, or a plane such as z=0.5");
  CLI::Option* from = command->add_option("--from", options.from, "The start of a line cut")
                          ->type_name("X,Y,Z")
                          ->excludes(slice);
  from->needs(command->add_option("--to", options.to, "Its end")->type_name("X,Y,Z")->needs(from));
  command->add_option("--points", options.points, "Its points; one for each spacing by default")
      ->check(CLI::Range(2, 100000))
      ->needs(from);
  command->add_option("--quantity", options.quantity,
                      fmt::format("One of {}", fmt::join(io::Channel::names(), ", ")));
  command
      ->add_option("--unit-potential", options.unit_potential,
                   "Show this electrode's unit potential instead")
      ->type_name("NAME");
  command
      ->add_option("--axis", options.axis, "In a file of effective, show the fields along this one")
      ->transform(one_of({"x", "y", "z"}));
  return command;
}

void add_effective(CLI::App& app, JobOptions& job, ImageOptions& image) {
  CLI::App* command =
      add_job(app, "effective", "Bound the conductivity and the tortuosity of a voxel image", job,
              "IMAGE", "A TIFF stack, or a .npy, .raw or HDF5 file");
  const auto add = [&](const std::string& name, std::optional<std::string>& value,
                       const std::string& form, const std::string& purpose) {
    command->add_option(name, value, purpose)->type_name(form);
  };
  add("--values", image.values, "LABEL:VALUE,...",
      "What each label, or range A..B, conducts; of two labels, 0 and 1 by default");
  add("--axis", image.axis, "x|y|z|all",
      "The flux's direction, where z counts the pages; all by default");
  command->add_flag("--periodic", image.periodic,
                    "Take the image for a periodic cell, and find the tensor");
  add("--subdivide", image.subdivide, "N",
      "Split each voxel N times along each axis, to narrow the bounds");
  add("--dataset", image.dataset, "NAME", "Of an HDF5 file");
  add("--shape", image.shape, "NX,NY,NZ", "Of a raw file");
  add("--type", image.type, "TYPE", "Of a raw file, such as uint8 or float32");
  add("--byte-order", image.byte_order, "little|big", "Of a raw file");
  add("--voxel-size", image.voxel_size, "X,Y,Z", "A voxel's sides");
  add("--crop", image.crop, "X0:X1,Y0:Y1,Z0:Z1", "Take this part; a range stops before its end");
  add("--accuracy,--tolerance", job.accuracy, "A", "How good each bound is to be; 1e-4 by default");
  add("-o,--output", job.output, "FILE", "Write the potential and the flux to HDF5");
  command->footer("Example:\n  poisson3d effective rock.tif --values 0:1,255:0 --axis z --json");
}

void add_commands(CLI::App& app, JobOptions& job, StudyOptions& study, ViewOptions& view) {
  CLI::App* command = add_job(app, "run", "Solve a problem, and write its result", job);
  command->add_option("-o,--output", job.output, "The result file")->type_name("FILE");
  command->add_option("--resume", job.resume, "Go on from a checkpoint or a result")
      ->type_name("FILE");
  add_accuracy(*command, job);
  command->footer("Example:\n  poisson3d run trap.yaml --set electrodes.ring.potential=2 --json");

  command = add_job(app, "check", "Validate a config; print its grid, method and memory", job);
  command->add_option("-o,--output", job.output, "The result file that run would write")
      ->type_name("FILE");
  add_accuracy(*command, job);
  command->footer("Example:\n  poisson3d check trap.yaml --set grid.nodes=513");

  command =
      add_job(app, "converge", "Solve on finer and finer grids, to measure the grid's error", job);
  command->add_option("-o,--output", job.output, "Write the study to HDF5")->type_name("FILE");
  command->add_option("--levels", study.levels, "The number of grids; 3 by default")
      ->check(CLI::Range(io::fewest_levels, io::most_levels));
  command->add_option("--expect-order", study.expected_order,
                      "Exit with 4 unless the order is this, within 0.1");
  command->footer("Example:\n  poisson3d converge sines.yaml --expect-order 2 -o study.h5");

  command = add_view(app, "inspect", "Print a result's summary, or numbers from it", view);
  command->add_option("--at", view.at, "The values at a point")
      ->type_name("X,Y,Z")
      ->excludes("--slice", "--from");
  command->add_option("--table", view.table, "A stored table")
      ->transform(one_of({"conductors", "probes", "capacitance", "history"}))
      ->excludes("--slice", "--from", "--at");
  command->add_option("--format", view.format, "Of a table; tsv is the default")
      ->transform(one_of({"tsv", "csv"}));
  command->add_flag("--json", view.json, "Print JSON");
  command->footer("Example:\n  poisson3d inspect trap.h5 --from 0,0,-1 --to 0,0,1 --format csv");

  command = add_view(app, "plot",
                     "Draw a slice, a line cut, the history, a study or a config's geometry as SVG",
                     view);
  command->get_option("FILE")->description("A result, a checkpoint, a study or a config");
  command->add_flag("--history", view.history, "Draw how the solve converged")
      ->excludes("--slice", "--from");
  command->add_flag("--log", view.logarithmic, "Use a logarithmic scale");
  const auto add_framing = [&](const std::string& name, std::optional<std::string>& value,
                               const std::string& form, const std::string& purpose) {
    command->add_option(name, value, purpose)->type_name(form)->excludes("--from", "--history");
  };
  add_framing("--window", view.window, "A0:A1,B0:B1",
              "Show these ranges of the plane's axes, sideways and then upwards");
  add_framing("--range", view.range, "LOW:HIGH", "The values at the ends of the colours");
  add_framing(
      "--aspect", view.aspect, "equal|auto|N",
      "Draw lengths upwards N times as long; equal is the default, and auto fills the picture");
  command->add_option("--set", view.settings, "Change a value of a config; may be repeated")
      ->type_name("KEY.PATH=VALUE")
      ->allow_extra_args(false);
  command->add_option("-o,--output", view.picture, "The picture")
      ->type_name("PICTURE.svg")
      ->required();
  command->footer(
      "Example:\n  poisson3d plot trap.h5 --slice y=0 --quantity field --log -o field.svg");
}

/// The words for a command line that cannot be parsed.
InputError usage_error(const CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty())
    return {
        {}, error.what(), "see poisson3d " + app.get_subcommands().front()->get_name() + " --help"};
  const std::string word = app.remaining().empty() ? "" : app.remaining().front();
  return {{},
          word.empty() ? "a command is needed" : "unknown command " + io::quote(word),
          io::suggest(word, {"run", "check", "converge", "inspect", "plot", "effective"},
                      "see poisson3d --help; the commands are")};
}

/// Only a job starts MPI, and leaves its ranks in `team`. All else is the first rank's alone.
int dispatch(std::unique_ptr<Team>& team, int argc, char** argv) {
  CLI::App app("Solves the 3D Poisson equation on a grid, on a GPU or the CPU.", "poisson3d");
  app.set_version_flag("--version", std::string("poisson3d " POISSON3D_VERSION) +
                                        (built_with_cuda() ? " (cpu, cuda)" : " (cpu)"));
  app.require_subcommand(1);
  JobOptions job;
  StudyOptions study;
  ViewOptions view;
  ImageOptions image;
  add_commands(app, job, study, view);
  add_effective(app, job, image);
  app.footer(examples);
  const Launch launch = Launch::of_this_process();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return launch.rank == 0 ? app.exit(request) : exit_code::done;
  } catch (const CLI::ParseError& error) {
    team = join_team(launch);  // So that one of the ranks reports it.
    throw usage_error(app, error);
  }
  if (app.got_subcommand("inspect")) return launch.rank == 0 ? inspect(view) : exit_code::done;
  if (app.got_subcommand("plot")) return launch.rank == 0 ? plot(view) : exit_code::done;
  if (app.got_subcommand("effective"))
    return launch.rank == 0 ? effective(job, image) : exit_code::done;

  team = join_team(launch);
  job.team = team.get();
  if (!team->is_root()) io::console::mute();
  if (launch.kind == Launch::Kind::without_mpi)
    io::console::warn(
        "running alone, since srun gave MPI no way to join its tasks; see --mpi=pmix");
  const ThreadLimit threads(team->local_size());
  if (app.got_subcommand("converge")) return converge(job, study);
  return app.got_subcommand("run") ? run(job) : check(job);
}

/// The settings that hold for a whole process, and that the library therefore leaves alone.
void set_up_process() {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a failed write, with a message.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);  // It then starts no threads of its own.
  io::hdf5::set_up_for_own_process();
  // A heap for each thread maps 64 MiB, which `ulimit -v` counts though it is not used.
  if (available_address_space() < std::numeric_limits<std::size_t>::max()) mallopt(M_ARENA_MAX, 1);
}

/// It looks at the words themselves, since they may be what is at fault.
bool asks_for_json(int argc, char** argv) {
  return std::count(argv + 1, argv + argc, std::string_view("--json")) > 0;
}

}  // namespace
}  // namespace poisson3d::app

int main(int argc, char** argv) {
  using namespace poisson3d;
  auto team = std::make_unique<Team>();
  const auto report = [&](const Error& error, int code) {
    if (team->claims_failure()) {
      io::console::error(error);
      if (app::asks_for_json(argc, argv)) io::console::print_failure(io::error_json(error));
    }
    team->abandon(code);
    return code;
  };
  try {
    app::set_up_process();
    return app::dispatch(team, argc, argv);
  } catch (const InputError& error) {
    return report(error, app::exit_code::bad_input);
  } catch (const Error& error) {
    return report(error, app::exit_code::machine_failed);
  } catch (const std::bad_alloc&) {
    return report(MachineError("out of memory", "use fewer nodes, or allow the job more memory"),
                  app::exit_code::machine_failed);
  } catch (const std::exception& error) {
    return report(MachineError(error.what()), app::exit_code::machine_failed);
  }
}
