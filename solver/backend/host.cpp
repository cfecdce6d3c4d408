#include "solver/backend/host.hpp"

#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

#include "solver/core/portability.hpp"

namespace poisson3d {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The number after `key` in one of the kernel's tables, or with no key the first one. "max" and
/// -1 both mean that there is no limit, and give nothing.
std::optional<std::size_t> read_number(const fs::path& table, const std::string& key = {}) {
  std::ifstream stream(table);
  for (std::string word; !key.empty() && word != key && stream >> word;) {
  }
  Index value = 0;
  if (stream >> value && value >= 0) return value;
  return std::nullopt;
}

std::size_t room(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

/// Calls `visit(folder, is_version_2)` for this process's control groups and all their ancestors,
/// whose limits hold too. Version 1 has a tree of groups for each controller.
template <class Visit>
void for_each_control_group(const fs::path& root, const std::string& controller, Visit visit) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool is_version_2 = controllers.empty();
    const bool is_wanted = ("," + controllers + ",").find("," + controller + ",") != path.npos;
    if (!is_version_2 && !is_wanted) continue;
    for (fs::path group = path;; group = group.parent_path()) {
      visit(root / "sys/fs/cgroup" / (is_version_2 ? "" : controller) / group.relative_path(),
            is_version_2);
      if (!group.has_relative_path()) break;
    }
  }
}

/// File cache does not count as used, since it can be reclaimed.
std::size_t room_in_control_groups() {
  std::size_t least = unlimited;
  for_each_control_group("/", "memory", [&](const fs::path& folder, bool is_version_2) {
    const auto limit =
        read_number(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
    if (!limit) return;
    const auto used = read_number(folder / "memory.stat", is_version_2 ? "anon" : "total_rss");
    least = std::min(least, room(*limit, used.value_or(0)));
  });
  return least;
}

/// `key` names the line of /proc/self/status that the limit applies to.
std::size_t room_under_limit(int resource, const std::string& key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  // Each further thread will map a stack, which is 8 MiB by default.
  const std::size_t running = read_number("/proc/self/status", "Threads:").value_or(1);
  const std::size_t stacks = room(static_cast<std::size_t>(thread_count()), running) * (8U << 20);
  return room(limit.rlim_cur, read_number("/proc/self/status", key).value_or(0) * 1024 + stacks);
}

}  // namespace

std::size_t available_address_space() {
  return std::min(room_under_limit(RLIMIT_AS, "VmSize:"), room_under_limit(RLIMIT_DATA, "VmData:"));
}

std::size_t available_host_bytes(int sharers) {
  const auto installed = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const auto free_kib = read_number("/proc/meminfo", "MemAvailable:");
  const std::size_t shared =
      std::min(free_kib ? *free_kib * 1024 : installed, room_in_control_groups());
  return std::min(shared / static_cast<std::size_t>(sharers), available_address_space());
}

std::optional<int> core_quota(const fs::path& root) {
  std::optional<int> least;
  for_each_control_group(root, "cpu", [&](const fs::path& folder, bool is_version_2) {
    const auto quota = read_number(folder / (is_version_2 ? "cpu.max" : "cpu.cfs_quota_us"));
    if (!quota) return;
    // cpu.max holds the quota, and then the period.
    const auto period = is_version_2 ? read_number(folder / "cpu.max", std::to_string(*quota))
                                     : read_number(folder / "cpu.cfs_period_us");
    if (period.value_or(0) == 0) return;
    const auto cores = static_cast<int>(divide_up(*quota, period.value_or(1)));
    least = std::min(cores, least.value_or(cores));
  });
  return least;
}

void set_thread_count(int threads) { omp_set_num_threads(threads); }
int thread_count() { return omp_get_max_threads(); }

ThreadLimit::ThreadLimit(int sharers) {
  static const std::optional<int> quota = core_quota();
  if (quota && std::getenv("OMP_NUM_THREADS") == nullptr)
    set_thread_count(std::clamp(*quota / sharers, 1, before_));
}

}  // namespace poisson3d
