#include "io/result/draft.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>

#include "solver/core/errors.hpp"
#include "solver/core/portability.hpp"

namespace poisson3d::io {
namespace fs = std::filesystem;
namespace {

/// A symbolic link stays, and the file that it names is replaced.
fs::path resolved(fs::path path) {
  std::error_code error;
  for (int depth = 0; depth < 40 && fs::is_symlink(path, error); ++depth)
    path = path.parent_path() / fs::read_symlink(path, error);
  return fs::absolute(path, error);
}

std::string draft_prefix() {
  std::array<char, 64> host{};
  gethostname(host.data(), host.size() - 1);
  struct stat processes {};
  stat("/proc/self/ns/pid", &processes);
  return fmt::format(".poisson3d-{}-{}-", host.data(), processes.st_ino);
}

/// A run that was killed leaves its draft behind. Its name holds its host and its process.
void remove_orphans(const fs::path& folder) {
  const std::string prefix = draft_prefix();
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix)) continue;
    const auto process = static_cast<pid_t>(std::strtol(&name[prefix.size()], nullptr, 10));
    if (process > 0 && kill(process, 0) != 0 && errno == ESRCH) unlink(entry->path().c_str());
  }
}

}  // namespace

Draft::Draft(const fs::path& target) : name_(target), target_(resolved(target)) {
  if (target.empty()) return;
  static std::atomic<int> count = 0;
  path_ = target_.parent_path() / fmt::format("{}{}-{}.part", draft_prefix(), getpid(), count++);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail(std::strerror(errno));
}

Draft::~Draft() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!path_.empty()) unlink(path_.c_str());
}

void Draft::fail(const std::string& cause) const {
  const fs::path folder = target_.parent_path();
  std::error_code ignored;
  std::string remedy = "free some space or raise the limit";
  if (!fs::is_directory(folder, ignored)) {
    remedy = fmt::format("the folder {} is gone: make it again", folder.string());
  } else if (access(folder.c_str(), W_OK | X_OK) != 0) {
    remedy = fmt::format("allow writing to the folder {}", folder.string());
  } else if (fs::is_directory(target_, ignored)) {
    remedy = "a folder has taken that name: move it away";
  } else if (descriptor_ >= 0 && !fs::exists(path_, ignored)) {
    remedy = fmt::format("its draft was removed: leave {} alone during the run", folder.string());
  }
  throw MachineError(fmt::format("cannot write {}: {}", name_.string(), cause),
                     remedy + ", or write elsewhere with -o; earlier files are unchanged");
}

void Draft::start_flush() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void Draft::publish() {
  if (path_.empty()) return;
  struct stat earlier {};
  if (stat(target_.c_str(), &earlier) == 0) fchmod(descriptor_, earlier.st_mode & 0777);
  if ((fsync(descriptor_) != 0 && errno != EINVAL) || rename(path_.c_str(), target_.c_str()) != 0)
    fail(std::strerror(errno));
  path_.clear();
  // Not every file system can sync a folder, and the file is whole either way.
  const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void Draft::publish_copy(const fs::path& target) const {
  if (!path_.empty()) copy_file_whole(path_, target);
}

void copy_file_whole(const fs::path& source, const fs::path& target) {
  Draft copy(target);
  std::error_code error;
  fs::copy_file(source, copy.path(), fs::copy_options::overwrite_existing, error);
  if (error) copy.fail(error.message());
  copy.publish();
}

void require_writable(const fs::path& target, const std::vector<fs::path>& inputs,
                      const std::string& place, Trial trial) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError(place, fmt::format("cannot write {}: {}", target.string(), cause),
                     "name another file, with -o");
  };
  std::error_code error;
  const fs::path real = resolved(target);
  const fs::file_status status = fs::status(real, error);
  if (error && error != std::errc::no_such_file_or_directory) refuse(error.message());
  if (fs::is_directory(status) || !real.has_filename()) refuse("it is a folder");
  if (fs::is_other(status)) refuse("it is not a regular file");
  if (!fs::is_directory(real.parent_path(), error)) refuse("its folder does not exist");
  for (const fs::path& input : inputs) {
    if (fs::equivalent(real, input, error))
      refuse(fmt::format("it would replace the input {}", input.string()));
  }
  if (fs::exists(status) && access(real.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  if (access(real.parent_path().c_str(), W_OK | X_OK) != 0) refuse(std::strerror(errno));
  if (trial == Trial::none) return;
  remove_orphans(real.parent_path());
  try {
    const Draft draft(target);
  } catch (const MachineError& failure) {
    throw InputError(place, failure.what(), "name another file, with -o");
  }
}

double free_bytes_at(const fs::path& target) {
  std::error_code error;
  const fs::space_info space = fs::space(resolved(target).parent_path(), error);
  return error || space.capacity == 0 ? infinity : static_cast<double>(space.available);
}

void write_text_file(const fs::path& target, const std::string& text) {
  Draft draft(target);
  std::ofstream stream(draft.path(), std::ios::binary);
  if (!(stream << text).flush()) draft.fail(std::strerror(errno));
  draft.publish();
}

}  // namespace poisson3d::io
