// Any bytes, in a file of either format that describes itself, are refused as bad input or give an
// array all of which can be read.

#include <unistd.h>

#include <fstream>

#include "io/images/formats.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace poisson3d;
  const std::filesystem::path file =
      std::filesystem::temp_directory_path() / ("poisson3d-fuzz-" + std::to_string(getpid()));
  std::ofstream(file, std::ios::binary).write(data, static_cast<std::streamsize>(size));
  for (const auto read : {io::read_npy, io::read_tiff}) {
    try {
      const SharedArray array = read(file);
      std::vector<double> values(array.size() < 1'000'000 ? array.size() : 0);
      array.read(values);
    } catch (const InputError&) {
      continue;
    }
  }
  std::filesystem::remove(file);
  return 0;
}
