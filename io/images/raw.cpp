#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "io/images/formats.hpp"

namespace poisson3d::io {

SharedArray mapped_bytes(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw ImageError(std::strerror(errno), "check the path");
  struct stat status {};
  fstat(descriptor, &status);
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int failure = errno;
  close(descriptor);
  if (!S_ISREG(status.st_mode)) throw ImageError("it is not a regular file", "name a file");
  if (size == 0) throw ImageError("the file is empty", "save it again");
  if (memory == MAP_FAILED) throw ImageError(std::strerror(failure), "allow the job more memory");
  return {static_cast<unsigned char*>(memory),
          ElementType::of<std::uint8_t>(),
          {status.st_size},
          {1},
          std::nullopt,
          std::shared_ptr<void>(memory, [size](void* mapped) { munmap(mapped, size); })};
}

double bytes_of(const SharedArray::Shape& shape, ElementType type) {
  return std::accumulate(shape.begin(), shape.end(), 1.0 * type.bytes, std::multiplies<double>{});
}

SharedArray array_within(const SharedArray& bytes, std::uint64_t offset,
                         const SharedArray::Shape& shape, ElementType type) {
  const double needed = static_cast<double>(offset) + bytes_of(shape, type);
  if (needed > static_cast<double>(bytes.size())) {
    throw ImageError(
        fmt::format("the file is cut short: it has {} bytes, and its array of ({}) needs {:.0f}",
                    bytes.size(), fmt::join(shape, ", "), needed),
        "copy or save it again");
  }
  return {bytes.first + offset, type,       shape, SharedArray::dense_strides(shape, type.bytes),
          std::nullopt,         bytes.owner};
}

SharedArray read_raw(const std::filesystem::path& file, const SharedArray::Shape& shape,
                     ElementType type) {
  const SharedArray bytes = mapped_bytes(file);
  if (bytes_of(shape, type) == static_cast<double>(bytes.size()))
    return array_within(bytes, 0, shape, type);
  throw ImageError(fmt::format("the file has {} bytes, but that shape and type need {:.0f}",
                               bytes.size(), bytes_of(shape, type)),
                   "check the shape and the type; a file that is cut short must be copied again, "
                   "and a header taken off");
}

}  // namespace poisson3d::io
