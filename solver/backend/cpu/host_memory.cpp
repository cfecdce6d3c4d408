#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "solver/backend/select.hpp"

namespace poisson3d {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The number after `key` in one of the kernel's tables, or with no key the first one.
std::optional<std::size_t> read_number(const std::filesystem::path& table,
                                       const std::string& key = {}) {
  std::ifstream stream(table);
  for (std::string word; !key.empty() && word != key && stream >> word;) {
  }
  std::size_t value = 0;
  if (stream >> value) return value;
  return std::nullopt;
}

std::size_t room(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// What the limits of a control group and of its ancestors leave. File cache can be reclaimed.
std::size_t room_in_group(const std::filesystem::path& root, std::filesystem::path group, bool v2) {
  std::size_t least = unlimited;
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = root / group.relative_path();
    if (const auto limit = read_number(folder / (v2 ? "memory.max" : "memory.limit_in_bytes"))) {
      const auto used = read_number(folder / "memory.stat", v2 ? "anon" : "total_rss");
      least = std::min(least, room(*limit, used.value_or(0)));
    }
    if (!group.has_relative_path()) return least;
  }
}

std::size_t room_in_control_groups() {
  std::size_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) {
      least = std::min(least, room_in_group("/sys/fs/cgroup", group, true));
    } else if (line.find(":memory:") != std::string::npos) {
      least = std::min(least, room_in_group("/sys/fs/cgroup/memory", group, false));
    }
  }
  return least;
}

std::size_t room_in_address_space() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return room(limit.rlim_cur, read_number("/proc/self/status", "VmSize:").value_or(0) * 1024);
}

}  // namespace

std::size_t available_host_bytes() {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const auto free_kib = read_number("/proc/meminfo", "MemAvailable:");
  return std::min(
      {free_kib ? *free_kib * 1024 : installed, room_in_control_groups(), room_in_address_space()});
}

}  // namespace poisson3d
