#include "io/config/stored_array.hpp"

#include "io/file_version.hpp"
#include "io/images/formats.hpp"
#include "io/text.hpp"

namespace poisson3d::io {
namespace {

hdf5::Type narrowest_type_of(const SharedArray& array) {
  using enum hdf5::Type;
  const ElementType type = array.type;
  const bool is_signed = type.kind == ElementType::signed_integer;
  if (array.gpu) return float64;
  if (!type.is_integer()) return type.bytes == 4 ? float32 : float64;
  if (type.bytes == 1) return is_signed ? int8 : uint8;
  return type.bytes != 2 ? float64 : is_signed ? int16 : uint16;
}

ElementType read_type(const Value& value) {
  using enum ElementType::Kind;
  const std::vector<std::string> names{"uint8", "uint16", "uint32", "uint64",  "int8",
                                       "int16", "int32",  "int64",  "float32", "float64"};
  const std::size_t which = value.choice(names);
  return {which < 4   ? unsigned_integer
          : which < 8 ? signed_integer
                      : real,
          static_cast<std::uint8_t>(which < 8 ? 1U << which % 4 : 1U << (which - 6))};
}

SharedArray read_raw_section(const Keys& section, const std::filesystem::path& path) {
  if (!section.has("shape") || !section.has("type")) {
    section.owner().fail("a raw file does not say what it holds, so it needs 'shape' and 'type'",
                         "give the voxels along x, y and z, and a type such as uint8");
  }
  const std::array<Value, 3> counts = section.require("shape").triple();
  SharedArray::Shape shape(3);
  for (int axis = 0; axis < 3; ++axis)
    shape[2 - axis] = counts.at(axis).whole(1, most_nodes_on_an_axis);
  ElementType type = read_type(section.require("type"));
  type.is_swapped = section.get("byte_order", "little").choice({"little", "big"}) == 1;
  return read_raw(path, shape, type);
}

void refuse_keys(const Keys& section, std::initializer_list<const char*> keys,
                 const std::string& kind) {
  for (const char* key : keys) {
    if (section.has(key))
      throw InputError(section.place_of_key(key), quote(key) + " is for " + kind + " alone",
                       "remove it");
  }
}

}  // namespace

StoredArray over_memory(
    const SharedArray& array, std::string place, std::string name,
    std::function<void(const SharedArray::Shape&, const SharedArray::Shape&)> check) {
  StoredArray stored{std::move(place),
                     std::move(name),
                     {array.shape.begin(), array.shape.end()},
                     array.type.is_integer(),
                     narrowest_type_of(array)};
  stored.read = [array, check = std::move(check)](const hdf5::Shape& start,
                                                  const hdf5::Shape& count, hdf5::Type type,
                                                  void* values) {
    const SharedArray::Shape first(start.begin(), start.end());
    const SharedArray block = array.block(first, {count.begin(), count.end()});
    check(first, block.shape);
    if (type != hdf5::Type::float64) return block.read_unconverted(values);
    block.read({static_cast<double*>(values), static_cast<std::size_t>(block.size())});
  };
  return stored;
}

std::vector<std::string> with_array_keys(const std::vector<std::string>& more) {
  std::vector<std::string> keys{"file", "dataset", "shape", "type", "byte_order", "array"};
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

// A released config may name an HDF5 file anything, but it always has a `dataset`.
StoredArray open_stored_array(const Keys& section) {
  if (section.has("array")) return open_given_array(section);
  const Value file = section.require("file");
  const std::filesystem::path path = file.input_path();
  const std::string ending =
      lower_case(std::filesystem::path(file.tree().text).extension().string());
  const bool is_tiff =
      ending == ".tif" || ending == ".tiff" || ending == ".btf" || ending == ".tf8";
  const bool is_raw = !is_tiff && ending != ".npy" && (ending == ".raw" || section.has("shape"));
  if (section.has("dataset") || !is_raw)
    refuse_keys(section, {"shape", "type", "byte_order"}, "a raw file");
  if (section.has("dataset") || (!is_tiff && !is_raw && ending != ".npy"))
    return open_hdf5_array(section);

  // It may be asked for twice, and a TIFF file is decoded whole.
  const FileVersion version(path);
  std::optional<SharedArray>& array = (*section.owner().reading().images)[&section.owner().tree()];
  try {
    if (is_raw) {
      array = read_raw_section(section, path);
    } else if (!array) {
      array = is_tiff ? read_tiff(path) : read_npy(path);
    }
  } catch (const ImageError& error) {
    file.fail("cannot read " + path.string() + ": " + error.what(), error.hint());
  }
  const std::string place = section.owner().place();
  StoredArray stored =
      over_memory(*array, place, quote(file.tree().text),
                  [version, place](const auto&, const auto&) { version.require_unwritten(place); });
  stored.is_image = true;
  return stored;
}

}  // namespace poisson3d::io
