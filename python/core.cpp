// The module `poisson3d._core`. The package's Python files give it its documented form.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "io/encoding.hpp"
#include "io/report/effective.hpp"
#include "io/report/json.hpp"
#include "io/report/levels.hpp"
#include "io/report/text.hpp"
#include "io/text.hpp"
#include "library/session.hpp"
#include "library/visit.hpp"
#include "python/arrays.hpp"
#include "solver/backend/select.hpp"

namespace poisson3d::python {
namespace {

namespace nb = nanobind;
using library::Result;
using library::Session;
using Texts = std::vector<std::string>;
using Values = std::map<std::string, double>;

constexpr double seconds_between_checks = 0.05;

/// Where progress goes, and how many threads to take.
struct Manner {
  nb::object write;  ///< A callable, or None.
  bool is_terminal = false;
  std::optional<int> threads;
};

/// Does some work while other Python threads run. A signal's handler may end it, by raising.
template <class Work>
auto without_gil(const Manner& manner, Work&& work) {
  library::Caller caller{{}, manner.is_terminal, {}, manner.threads};
  if (!manner.write.is_none()) {
    caller.write = [&](const std::string& text) {
      const nb::gil_scoped_acquire lock;
      manner.write(io::to_utf8(text));
    };
  }
  caller.check = [clock = Stopwatch()]() mutable {
    if (clock.seconds() < seconds_between_checks) return;
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    clock = {};
  };
  const nb::gil_scoped_release others_may_run;
  const library::Visit visit(std::move(caller));
  try {
    auto outcome = work();
    io::console::clear_progress();
    return outcome;
  } catch (...) {
    io::console::clear_progress();
    throw;
  }
}

void raise_as(const char* name, const Error& error) {
  const nb::object kind = nb::module_::import_("poisson3d._errors").attr(name);
  PyErr_SetObject(kind.ptr(), kind(io::to_utf8(io::message_of(error))).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const Error& error) {
    raise_as("MachineError", error);
  }
}

/// A config, and where to solve it.
struct Statement {
  std::filesystem::path file;
  std::optional<std::string> text;
  Texts settings;
  std::map<std::string, SharedArray> arrays;
  std::string backend;
  std::optional<int> device;

  io::Config read() const {
    io::ConfigSource source{file, text, settings, {}, text.has_value()};
    for (const auto& [name, array] : arrays)
      source.arrays[name] = std::make_shared<const io::GivenArray>(array);
    return io::config_from(source);
  }
  MachineRequest machine() const { return {backend, device}; }
};

void bind_solving(nb::module_& module) {
  nb::class_<Manner>(module, "Manner")
      .def(nb::init<nb::object, bool, std::optional<int>>(), nb::arg().none(), nb::arg(),
           nb::arg().none());
  nb::class_<Statement>(module, "Statement")
      .def(nb::init<std::filesystem::path, std::optional<std::string>, Texts,
                    std::map<std::string, SharedArray>, std::string, std::optional<int>>(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  const auto open = [](const Manner& manner, const Statement& statement, bool solves_again,
                       bool superposes) {
    return without_gil(manner, [&] {
      return std::make_shared<Session>(
          statement.read(),
          library::SessionOptions{statement.machine(), solves_again, superposes, solves_again});
    });
  };
  const auto solve = [](Session& session, const Manner& manner, const Values& potentials,
                        const Values& charges, const std::optional<SharedArray>& points,
                        const std::optional<SharedArray>& density, Result* guess) {
    return without_gil(manner, [&]() -> std::shared_ptr<Result> {
      return session.solve({potentials, charges, points, density},
                           guess != nullptr ? session.start_from(*guess) : Guess());
    });
  };
  nb::class_<Session>(module, "Session")
      .def_static("open", open)
      .def("coordinates",
           [](const Session& session, int axis) {
             return session.structure().grid.axes.at(axis).coordinates();
           })
      .def("solve", solve, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
           nb::arg().none());

  module.attr("levels_range") = std::pair{io::fewest_levels, io::most_levels};
  module.def("converge", [](const Manner& manner, const Statement& statement, int levels) {
    return without_gil(manner, [&] {
      return io::study_json(io::solve_levels(statement.read(), levels, statement.machine()));
    });
  });
}

void bind_images(nb::module_& module) {
  const auto effective =
      [](const Manner& manner, const std::vector<std::pair<std::string, std::string>>& options,
         const std::optional<SharedArray>& array, const std::string& backend,
         std::optional<int> device, const std::optional<std::filesystem::path>& output) {
        return without_gil(manner, [&] {
          io::ImageRequest request;
          for (const auto& [key, json] : options)
            request.options.push_back({key, json, request.options.empty() ? "image" : key});
          if (array) request.arrays["image"] = std::make_shared<const io::GivenArray>(*array);
          return io::effective_json(io::run_effective(request, {backend, device}, output));
        });
      };
  module.def("effective", effective, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg().none(), nb::arg().none());
}

const io::Summary& analysed(Result& result) {
  result.analyse();
  return result.summary();
}

void bind_results(nb::module_& module) {
  nb::enum_<Quantity> quantities(module, "Quantity");
  for (const QuantityTraits& traits : quantity_table)
    quantities.value(traits.name, traits.quantity);

  const auto json = [](Result& result, const Manner& manner) {
    return without_gil(manner, [&] { return io::summary_json(analysed(result)); });
  };
  const auto text = [](Result& result, const Manner& manner) {
    return without_gil(manner, [&] { return io::to_utf8(io::summary_text(analysed(result))); });
  };
  const auto volume = [](Result& result, const Manner& manner, Quantity quantity, bool stays) {
    return without_gil(
        manner, [&] { return result.volume(quantity, stays ? result.gpu() : std::nullopt); });
  };
  const auto values_at = [](Result& result, const Manner& manner, Quantity quantity,
                            const SharedArray& points) {
    return without_gil(manner, [&] { return result.values_at(quantity, points); });
  };
  const auto unit_potential = [](Result& result, const Manner& manner, const std::string& name) {
    Texts warnings;
    SharedArray values = without_gil(manner, [&] { return result.unit_potential(name, warnings); });
    return std::pair{std::move(values), warnings};
  };
  const auto save = [](Result& result, const Manner& manner, const std::filesystem::path& path) {
    return without_gil(manner, [&] { return result.save(path); });
  };
  const auto picture = [](Result& result, const Manner& manner) {
    return without_gil(manner, [&] { return result.picture(); });
  };
  nb::class_<Result>(module, "Result")
      .def_prop_ro("status", [](const Result& result) { return name_of(result.summary().status); })
      .def_prop_ro("warnings", [](const Result& result) { return result.summary().warnings; })
      .def_prop_ro("gpu", &Result::gpu)
      .def_prop_ro("volumes", &Result::volumes)
      .def_prop_ro("length_unit",
                   [](const Result& result) { return result.summary().units.length; })
      .def("unit_of", [](const Result& result,
                         Quantity quantity) { return result.summary().units.of(quantity); })
      .def("coordinates",
           [](const Result& result, int axis) {
             return result.summary().grid.axes.at(axis).coordinates();
           })
      .def("json", json)
      .def("text", text)
      .def("volume", volume)
      .def("values_at", values_at)
      .def("unit_potential", unit_potential)
      .def("save", save)
      .def("picture", picture);

  module.def("load", [](const Manner& manner, const std::filesystem::path& path) {
    return without_gil(manner, [&] { return library::load_result(path); });
  });
}

}  // namespace
}  // namespace poisson3d::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  using namespace poisson3d;
  io::hdf5::skip_clean_up_at_exit();
  nanobind::set_leak_warnings(
      false);  // A daemon thread or a notebook may hold a result to the end.
  nanobind::register_exception_translator(python::translate);
  module.attr("version") = POISSON3D_VERSION;
  module.attr("built_with_cuda") = built_with_cuda();
  python::bind_arrays(module);
  python::bind_results(module);
  python::bind_solving(module);
  python::bind_images(module);
}
