// Handles, errors, files and groups.

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "io/hdf5/detail.hpp"

namespace poisson3d::io::hdf5 {
namespace {

std::string last_error() {
  std::string cause;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &cause);
  const std::string lead = "error message = '";
  if (const std::size_t at = cause.find(lead); at != std::string::npos) {
    return cause.substr(at + lead.size(), cause.find('\'', at + lead.size()) - at - lead.size());
  }
  if (cause.find("plugin") != std::string::npos || cause.starts_with("required filter")) {
    return "it is compressed with a filter that HDF5 lacks here, such as LZF";
  }
  if (cause.starts_with("file is already open for write"))
    return "a program still has it open for writing, or ended without closing it";
  if (cause.starts_with("truncated file")) return "the file is cut short";
  if (cause.starts_with("file signature not found")) return "it is not an HDF5 file";
  return cause.empty() ? "HDF5 gives no cause" : cause.substr(0, cause.find('\n'));
}

/// A write may fail as late as its object's close, where a destructor cannot throw.
std::string& lost_write() {
  thread_local std::string cause;
  return cause;
}

/// Results are only ever replaced whole, so locks protect nothing, and some file systems lack them.
Handle file_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access.id(), false, true));
  check(H5Pset_cache(access.id(), 0, 10007, cache_bytes, 1));
  return access;
}

/// netCDF's readers need the order of creation; without times, reruns give the same bytes.
Handle group_creation(hid_t kind) {
  Handle creation(H5Pcreate(kind));
  check(H5Pset_link_creation_order(creation.id(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  check(H5Pset_attr_creation_order(creation.id(), H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  check(H5Pset_obj_track_times(creation.id(), false));
  return creation;
}

}  // namespace

void set_up_for_own_process() {
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);  // The variable would overrule `file_access`.
  skip_clean_up_at_exit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

void skip_clean_up_at_exit() { H5dont_atexit(); }

// Asking for the handler fails if the host set it through HDF5's first interface. That one stays.
Lock::Lock() {
  restores_ = depth_++ == 0 && H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_) >= 0;
  if (restores_) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() {
  if (restores_) H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
  --depth_;
}

std::int64_t check(std::int64_t status) {
  if (status < 0) throw Failure(last_error());
  return status;
}

Handle::Handle(std::int64_t id) : id_(check(id)) {}
Handle::Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}

Handle& Handle::operator=(Handle&& other) noexcept {
  Handle taken(std::move(other));
  std::swap(id_, taken.id_);
  return *this;
}

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  if (H5Idec_ref(id_) < 0 && lost_write().empty()) lost_write() = last_error();
}

bool is_hdf5(const std::filesystem::path& path) {
  const Lock lock;
  return H5Fis_hdf5(path.c_str()) != 0;
}

Group open_file(const std::filesystem::path& path) {
  const Lock lock;
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw Failure("it is a folder");
  if (std::filesystem::is_other(path, ignored)) throw Failure("it is not a regular file");
  const Handle access = file_access();
  if (const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()); file >= 0)
    return Group(Handle(file));
  if (const std::string cause = last_error(); !cause.starts_with("file locking"))
    throw Failure(cause);
  // A host that shares our HDF5 has the file open, and all must then lock it alike.
  return Group(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
}

Group create_file(const std::filesystem::path& path) {
  const Lock lock;
  lost_write().clear();
  const Handle access = file_access();
  check(H5Pset_libver_bounds(access.id(), H5F_LIBVER_V18, H5F_LIBVER_V18));
  if (path.empty()) check(H5Pset_fapl_core(access.id(), 1 << 16, false));
  static int count = 0;
  const std::string name = path.empty() ? "in memory " + std::to_string(count++) : path.string();
  return Group(Handle(
      H5Fcreate(name.c_str(), H5F_ACC_TRUNC, group_creation(H5P_FILE_CREATE).id(), access.id())));
}

void Group::close_file() {
  const Lock lock;
  check(H5Fflush(id(), H5F_SCOPE_GLOBAL));
  close();
  if (!lost_write().empty()) throw Failure(lost_write());
}

bool Group::has(const std::string& path) const {
  const Lock lock;
  return H5Lexists(id(), path.c_str(), H5P_DEFAULT) > 0;
}

Texts Group::children() const {
  const Lock lock;
  Texts names;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
    static_cast<Texts*>(all)->emplace_back(name);
    return 0;
  };
  if (H5Literate(id(), H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, note, &names) >= 0) return names;
  names.clear();
  check(H5Literate(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
  return names;
}

Group Group::group(const std::string& path) const {
  const Lock lock;
  return Group(Handle(H5Gopen2(id(), path.c_str(), H5P_DEFAULT)));
}
Array Group::array(const std::string& path) const {
  const Lock lock;
  return Array(Handle(H5Dopen2(id(), path.c_str(), H5P_DEFAULT)));
}

Group Group::create_group(const std::string& name) const {
  const Lock lock;
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_char_encoding(link.id(), H5T_CSET_UTF8));
  return Group(Handle(H5Gcreate2(id(), name.c_str(), link.id(),
                                 group_creation(H5P_GROUP_CREATE).id(), H5P_DEFAULT)));
}

void Group::create_soft_link(const std::string& name, const std::string& target) const {
  const Lock lock;
  check(H5Lcreate_soft(target.c_str(), id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace poisson3d::io::hdf5
