// Which files an array's elements lie in.

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "io/hdf5/detail.hpp"
#include "io/text.hpp"

namespace poisson3d::io::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_virtual_nesting = 16;

/// Calls one of HDF5's functions that fill a buffer with a name, and return its length.
template <class Get>
std::string name_from(Get get) {
  std::string name(static_cast<std::size_t>(check(get(nullptr, 0))), '\0');
  check(get(name.data(), name.size() + 1));
  return name;
}

/// In a source's name "%b" counts blocks, of which the first must be there, and "%%" is a sign.
std::string first_block_of(const std::string& pattern) {
  return replace_all(replace_all(replace_all(pattern, "%%", "\n"), "%b", "0"), "\n", "%");
}

/// Looks where HDF5 does, in its order: see H5Pset_virtual in its manual.
fs::path find_source(const fs::path& name, const fs::path& virtual_file) {
  if (name == ".") return virtual_file;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  std::vector<fs::path> places;
  if (name.is_absolute()) places.push_back(name);
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes == nullptr ? "" : prefixes);
  for (std::string prefix; std::getline(list, prefix, ':');)
    places.push_back(replace_all(prefix, "${ORIGIN}", virtual_file.parent_path().string()) /
                     relative);
  places.insert(places.end(), {virtual_file.parent_path() / relative, relative});
  std::error_code ignored;
  const auto found =
      std::ranges::find_if(places, [&](const fs::path& place) { return exists(place, ignored); });
  if (found == places.end())
    throw Failure("it is virtual, and its source file " + name.string() + " is gone");
  return *found;
}

Array open_source(const fs::path& file, const std::string& dataset) {
  try {
    return open_file(file).array(dataset);
  } catch (const Failure& failure) {
    throw Failure("it is virtual, and its source '" + dataset + "' in " + file.string() +
                  " cannot be opened: " + failure.what());
  }
}

}  // namespace

std::vector<fs::path> Array::files(int nesting) const {
  const Lock lock;
  const fs::path own =
      name_from([&](char* buffer, std::size_t size) { return H5Fget_name(id(), buffer, size); });
  std::vector<fs::path> all{own};
  const Handle creation(H5Dget_create_plist(id()));
  if (H5Pget_layout(creation.id()) != H5D_VIRTUAL) return all;
  if (nesting > deepest_virtual_nesting) throw Failure("it is virtual, and is its own source");
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation.id(), &count));
  std::set<std::pair<std::string, std::string>> sources;
  for (std::size_t i = 0; i < count; ++i) {
    const auto named_by = [&](auto get) {
      return first_block_of(name_from(
          [&](char* buffer, std::size_t size) { return get(creation.id(), i, buffer, size); }));
    };
    sources.emplace(named_by(H5Pget_virtual_filename), named_by(H5Pget_virtual_dsetname));
  }
  for (const auto& [file, dataset] : sources) {
    for (fs::path& more : open_source(find_source(file, own), dataset).files(nesting + 1))
      all.push_back(std::move(more));
  }
  return all;
}

}  // namespace poisson3d::io::hdf5
