#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "solver/core/errors.hpp"

namespace poisson3d::io {

/// A file as it was when it was opened.
class FileVersion {
 public:
  explicit FileVersion(const std::filesystem::path& file) : file_(std::filesystem::absolute(file)) {
    struct stat status {};
    if (stat(file_.c_str(), &status) != 0) return;
    inode_ = status.st_ino;
    written_ = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  }

  const std::filesystem::path& file() const { return file_; }
  bool is_current() const {
    const FileVersion now(file_);
    return now.inode_ == inode_ && now.written_ == written_;
  }
  /// For a reader that holds it open. One that was replaced or removed is still there for it.
  void require_unwritten(const std::string& place) const {
    const FileVersion now(file_);
    if (now.inode_ != inode_ || now.written_ == written_) return;
    throw InputError(place, file_.string() + " changed while it was in use",
                     "let its writer finish, and run again");
  }

 private:
  std::filesystem::path file_;
  ino_t inode_ = 0;
  std::pair<time_t, long> written_{};
};

}  // namespace poisson3d::io
