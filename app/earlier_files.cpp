#include "app/earlier_files.hpp"

#include "app/agreement.hpp"
#include "io/report/console.hpp"
#include "io/result/resume.hpp"
#include "io/result/writer.hpp"

namespace poisson3d::app {

void accept_earlier_files(const JobOptions& options, const io::Config& config) {
  const std::filesystem::path checkpoint = io::checkpoint_path(config.output.file);
  if (config.output.is_kept) {
    if (options.resume)
      io::require_resumable(*options.resume, config, config.datasets_digest.get());
    if (!options.resume && std::filesystem::exists(checkpoint)) {
      io::console::warn(checkpoint.string() +
                        " is from an earlier run, and this run's first checkpoint will replace "
                        "it; see --resume");
    }
  }
  options.team->any(false);  // No rank reads the file before the first has accepted it.
  if (options.resume) {
    require_agreement(*options.team, *options.resume, "the file to resume from",
                      io::resume_signature(*options.resume));
  }
}

void remove_checkpoint(const io::Config& config, const std::string& datasets_digest,
                       const io::Summary& summary) {
  const std::filesystem::path checkpoint = io::checkpoint_path(config.output.file);
  const std::optional<Index> reached = io::resumable_iteration(checkpoint, config, datasets_digest);
  if (!reached) return;
  bool is_superseded =
      config.output.keeps_potential() && summary.progress.last.iteration >= reached;
  if (summary.verdict) {
    const std::optional<io::Verdict> stored = io::stored_search(checkpoint, config);
    is_superseded = stored && stored->last_parts() <= summary.verdict->last_parts();
  }
  std::error_code ignored;
  if (is_superseded || summary.status == Status::converged)
    std::filesystem::remove(checkpoint, ignored);
}

}  // namespace poisson3d::app
