#include "io/report/effective.hpp"

#include "app/job.hpp"
#include "io/encoding.hpp"
#include "io/report/console.hpp"
#include "io/report/json.hpp"
#include "io/text.hpp"
#include "solver/backend/host.hpp"

namespace poisson3d::app {
namespace {

/// As YAML, whether or not it was typed with brackets.
std::string enclosed(const std::string& typed, char open, char close) {
  std::string text = io::replace_all(io::to_utf8(typed), ":", ": ");
  std::erase_if(text,
                [](char c) { return std::string_view("[]{}()").find(c) != std::string::npos; });
  return open == '[' && text.find(',') == text.npos ? text : open + text + close;
}

io::ImageRequest request_for(const JobOptions& options, const ImageOptions& image) {
  io::ImageRequest request{{{"file", io::yaml_text(options.config), "IMAGE"}}, options.settings};
  const auto add = [&](const std::string& key, const std::optional<std::string>& typed,
                       const auto& as_yaml) {
    if (typed)
      request.options.push_back({key, as_yaml(*typed), "--" + io::replace_all(key, "_", "-")});
  };
  const auto as_list = [](const std::string& typed) { return enclosed(typed, '[', ']'); };
  add("values", image.values, [](const std::string& typed) { return enclosed(typed, '{', '}'); });
  add("shape", image.shape, as_list);
  add("voxel_size", image.voxel_size, as_list);
  add("axis", image.axis, io::yaml_text);
  add("subdivide", image.subdivide, io::yaml_text);
  add("dataset", image.dataset, io::yaml_text);
  add("type", image.type, io::yaml_text);
  add("byte_order", image.byte_order, io::yaml_text);
  add("crop", image.crop, io::yaml_text);
  add("accuracy", options.accuracy, io::yaml_text);
  if (image.periodic) request.options.push_back({"periodic", "true", "--periodic"});
  return request;
}

}  // namespace

int effective(const JobOptions& options, const ImageOptions& image) {
  io::console::set_quiet(options.quiet);
  const ThreadLimit threads;
  if (options.threads) set_thread_count(*options.threads);
  const Effective found =
      io::run_effective(request_for(options, image), request_of(options), options.output);
  if (!image.values) {
    std::string taken;
    for (const Phase& phase : found.phases)
      taken += "," + phase.label + (phase.value > 0 ? ":1" : ":0");
    io::console::note("with no --values, it takes --values " + taken.substr(1));
  }
  for (const std::string& warning : found.warnings) io::console::warn(warning);
  if (options.json || !options.quiet)
    io::console::print(options.json ? io::effective_json(found) : io::effective_text(found));
  return found.status == Status::converged ? exit_code::done : exit_code::not_converged;
}

}  // namespace poisson3d::app
