// An array in a user's HDF5 file.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/config/stored_array.hpp"
#include "io/encoding.hpp"
#include "io/file_version.hpp"
#include "io/text.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {
namespace {

namespace fs = std::filesystem;

/// HDF5's writers hold a lock on their file. A file system without locks cannot tell.
void refuse_if_being_written(const fs::path& file, const Value& culprit) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const bool is_held = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  if (!is_held) return;
  culprit.fail(fmt::format("{} is still open for writing, so it may not hold all of its data",
                           file.string()),
               "close the file in the program that writes it, and run again");
}

hdf5::Array open_array(const Value& file, const Value& dataset) {
  const fs::path path = file.input_path();
  const std::string name = dataset.text();
  refuse_if_being_written(path, file);
  const Value* culprit = &file;
  try {
    const hdf5::Group root = hdf5::open_file(path);
    culprit = &dataset;
    const std::string stored = root.has(name) ? name : plain_spaces(name);
    if (root.has(stored)) return root.array(stored);
    dataset.fail(
        fmt::format("{} has no dataset {}", path.string(), quote(name)),
        suggest(name.substr(name.starts_with('/') ? 1 : 0), root.children(), "at its top are"));
  } catch (const hdf5::Failure& failure) {
    culprit->fail(fmt::format("cannot read {}: {}", culprit == &file ? path.string() : quote(name),
                              failure.what()),
                  "input paths are relative to the config's folder");
  }
}

/// It need not be named, if the file holds nothing else.
Value dataset_in(const Keys& section, const Value& file) {
  if (section.has("dataset")) return section.require("dataset");
  hdf5::Texts names;
  try {
    names = hdf5::open_file(file.input_path()).children();
  } catch (const hdf5::Failure& failure) {
    file.fail(fmt::format("cannot read {}: {}", file.input_path().string(), failure.what()),
              "an image is named .tif, .npy or .raw, and any other file is taken for HDF5");
  }
  if (names.size() == 1) return section.get("dataset", yaml_text(names.front()));
  section.owner().fail(section.owner().label() + " needs 'dataset'",
                       suggest("", names, "at the file's top are"));
}

Conventions conventions_of(const hdf5::Array& array) {
  Conventions found;
  if (array.has_attribute("scale_factor")) found.scale = array.number("scale_factor");
  if (array.has_attribute("add_offset")) found.offset = array.number("add_offset");
  const bool is_integer = array.is_integer();
  if (is_integer && array.has_attribute("_Unsigned") &&
      lower_case(array.text("_Unsigned")) == "true") {
    found.unsigned_shift = std::ldexp(1.0, 8 * static_cast<int>(array.element_bytes()));
  }
  // An attribute may have more digits than the elements that it marks.
  const bool is_float32 = !is_integer && array.element_bytes() == sizeof(float);
  for (const char* attribute : {"_FillValue", "missing_value"}) {
    for (const double value : array.numbers_if_any(attribute))
      found.missing.push_back({attribute, is_float32 ? static_cast<float>(value) : value});
  }
  return found;
}

}  // namespace

StoredArray open_hdf5_array(const Keys& section) {
  const Value file = section.require("file");
  const Value dataset = dataset_in(section, file);
  const auto array = std::make_shared<const hdf5::Array>(open_array(file, dataset));
  StoredArray stored{section.owner().place(), "dataset " + quote(dataset.text()), {}};
  std::vector<FileVersion> versions;
  try {
    if (!array->is_numeric())
      dataset.fail(stored.name + " does not hold plain numbers", "store it as floats or integers");
    for (const fs::path& source : array->files()) {
      refuse_if_being_written(source, file);
      versions.emplace_back(source);
      file.reading().inputs.push_back(source);
    }
    stored.shape = array->shape();
    stored.is_integer = array->is_integer();
    stored.type = array->narrowest_type();
    stored.conventions = conventions_of(*array);
  } catch (const hdf5::Failure& failure) {
    dataset.fail(fmt::format("cannot read {}: {}", stored.name, failure.what()),
                 "restore what it lacks, or store its values as a plain dataset");
  }
  stored.read = [array, versions, place = stored.place, name = stored.name](
                    const hdf5::Shape& start, const hdf5::Shape& count, hdf5::Type type,
                    void* values) {
    try {
      array->read(start, count, type, values);
    } catch (const hdf5::Failure& failure) {
      throw InputError(place, fmt::format("cannot read {}: {}", name, failure.what()),
                       "write the file again, with gzip or no compression");
    }
    for (const FileVersion& version : versions) version.require_unwritten(place);
  };
  return stored;
}

}  // namespace poisson3d::io
