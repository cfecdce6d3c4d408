#pragma once

#include "io/result/frames.hpp"
#include "io/result/history.hpp"
#include "io/study/verdict.hpp"

namespace poisson3d::io {

/// Throws an `InputError` that names what differs, unless the file holds an iterate of this
/// config's problem.
void require_resumable(const std::filesystem::path& file, const Config& config,
                       const std::string& datasets_digest);

/// The iteration that such a file has reached; nothing for any other file.
std::optional<Index> resumable_iteration(const std::filesystem::path& file, const Config& config,
                                         const std::string& datasets_digest);

/// The search that such a file holds, if that was for the figures and the accuracy of this config.
std::optional<Verdict> stored_search(const std::filesystem::path& file, const Config& config);
bool holds_iterate_on(const std::filesystem::path& file, const Grid& grid);

/// A text in which such files differ, if they are from different runs or iterations.
std::string resume_signature(const std::filesystem::path& file);

/// Takes the iterate, the history and the frames from such a file.
void resume(const std::filesystem::path& file, const Config& config, Iterate& iterate,
            History& history, Frames& frames);

}  // namespace poisson3d::io
