#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace poisson3d::io {

/// A file that appears under its name only once it is whole and on the disk. Until then it is a
/// hidden file beside it, so an earlier one stays intact, even for a viewer that holds it open.
class Draft {
 public:
  /// With an empty `target` there is no file, and nothing is published.
  explicit Draft(const std::filesystem::path& target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::filesystem::path& path() const { return path_; }
  /// Starts what has been written so far on its way to the disk, so that `publish` waits less.
  void start_flush() const;
  void publish();
  /// Under another name, which may be on another disk.
  void publish_copy(const std::filesystem::path& target) const;
  /// Throws the `MachineError` for a write that failed.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path path_;
  int descriptor_ = -1;
};

/// A trial creates a draft and drops it, and removes those that killed runs have left.
enum class Trial { none, write };

/// Throws an `InputError` at `place` unless `target` can be written, and is none of `inputs`.
void require_writable(const std::filesystem::path& target,
                      const std::vector<std::filesystem::path>& inputs, const std::string& place,
                      Trial trial = Trial::write);

/// The bytes that are free for a file at `target`.
double free_bytes_at(const std::filesystem::path& target);

/// These two go through a draft.
void copy_file_whole(const std::filesystem::path& source, const std::filesystem::path& target);
void write_text_file(const std::filesystem::path& target, const std::string& text);

}  // namespace poisson3d::io
