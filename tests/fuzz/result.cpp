// The bytes choose edits to a stored result or study, made through HDF5 so that they reach our own
// reading and not its checksums. Every view of the edited file must work, or be refused as bad
// input.

#include <fuzzer/FuzzedDataProvider.h>
#include <hdf5.h>
#include <unistd.h>

#include <filesystem>

#include "app/commands.hpp"
#include "io/hdf5/hdf5.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d {
namespace {

namespace fs = std::filesystem;
using io::hdf5::Handle;

std::string pick(FuzzedDataProvider& bytes, const io::hdf5::Texts& names) {
  return names.at(bytes.ConsumeIntegralInRange<std::size_t>(0, names.size() - 1));
}

std::vector<double> numbers(FuzzedDataProvider& bytes, std::size_t count) {
  const double odd =
      bytes.PickValueInArray({0.0, -1.0, 1e-320, 1e308, -1e308, 3e9, infinity, not_a_number});
  std::vector<double> values(count);
  for (double& value : values)
    value = bytes.ConsumeBool() ? odd : bytes.ConsumeIntegral<std::int8_t>();
  return values;
}

void edit_attribute(FuzzedDataProvider& bytes, hid_t file, const std::string& path) {
  io::hdf5::Texts names;
  const hid_t id = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  const io::hdf5::Object object{Handle(id)};
  const auto note = [](hid_t, const char* name, const H5A_info_t*, void* all) -> herr_t {
    static_cast<io::hdf5::Texts*>(all)->emplace_back(name);
    return 0;
  };
  H5Aiterate2(id, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names);
  if (names.empty()) return;
  const std::string name = pick(bytes, names);
  H5Adelete(id, name.c_str());
  const int kind = bytes.ConsumeIntegralInRange(0, 3);
  if (kind == 1) object.set(name, bytes.ConsumeRandomLengthString(20));
  if (kind > 1) object.set(name, numbers(bytes, kind == 2 ? 1 : 3));
}

void edit_array(FuzzedDataProvider& bytes, const io::hdf5::Group& root, hid_t file,
                const std::string& path) {
  io::hdf5::Shape shape = root.array(path).shape();
  H5Ldelete(file, path.c_str(), H5P_DEFAULT);
  if (bytes.ConsumeBool())
    shape = io::hdf5::Shape(bytes.ConsumeIntegralInRange(0, 3), bytes.ConsumeIntegralInRange(0, 9));
  const std::size_t count =
      std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
  if (bytes.ConsumeBool()) {
    root.create_array(path, io::hdf5::Type::text, shape)
        .write(io::hdf5::Texts(count, bytes.ConsumeRandomLengthString(40)));
  } else {
    const io::hdf5::Array array = root.create_array(path, numbers(bytes, count), shape);
    array.set("units", std::string("1"));
    array.set("noise", 0.0);
  }
}

void edit(FuzzedDataProvider& bytes, const fs::path& path) {
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
  const io::hdf5::Group root{Handle(file)};
  io::hdf5::Texts paths;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* all) -> herr_t {
    static_cast<io::hdf5::Texts*>(all)->emplace_back(name);
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note, &paths);
  for (int count = bytes.ConsumeIntegralInRange(1, 3); count > 0; --count) {
    const std::string target = pick(bytes, paths);
    const int kind = bytes.ConsumeIntegralInRange(0, 3);
    try {
      if (kind == 0) H5Ldelete(file, target.c_str(), H5P_DEFAULT);
      if (kind == 1) edit_array(bytes, root, file, target);
      if (kind > 1) edit_attribute(bytes, file, kind == 2 ? target : "/");
    } catch (const io::hdf5::Failure&) {
      continue;  // The target is a group, or an earlier edit removed it.
    }
  }
}

void view(FuzzedDataProvider& bytes, const fs::path& path) {
  app::ViewOptions options;
  options.file = path;
  options.picture = path.string() + ".svg";
  options.json = bytes.ConsumeBool();
  options.logarithmic = bytes.ConsumeBool();
  options.quantity = pick(bytes, {"", "field", "field_y", "conductor"});
  const int kind = bytes.ConsumeIntegralInRange(0, 5);
  if (kind == 1) options.slice = pick(bytes, {"movie", "x=0.4", "z=1"});
  if (kind == 2) options.at = "0.3,0.2,1";
  if (kind == 3) options.from = options.to = "0.5,0.5,0.5";
  if (kind == 4) options.table = pick(bytes, {"history", "probes", "conductors", "capacitance"});
  options.history = kind == 5;
  bytes.ConsumeBool() ? app::plot(options) : app::inspect(options);
}

}  // namespace
}  // namespace poisson3d

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace poisson3d;
  FuzzedDataProvider bytes(data, size);
  const fs::path path = fs::temp_directory_path() / ("poisson3d-fuzz-" + std::to_string(getpid()));
  fs::copy_file("tests/fixtures/format_1/" + pick(bytes, {"result.h5", "study.h5"}), path,
                fs::copy_options::overwrite_existing);
  edit(bytes, path);
  try {
    view(bytes, path);
  } catch (const InputError&) {
    // A refusal is a right answer.
  }
  fs::remove(path);
  fs::remove(path.string() + ".svg");
  return 0;
}
