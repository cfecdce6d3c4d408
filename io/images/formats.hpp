#pragma once

// Files that hold one array. Each reader gives it with its slowest axis first, and throws an
// `ImageError`, before it takes much memory, for a file that does not hold what it claims.

#include <filesystem>

#include "solver/backend/shared_array.hpp"
#include "solver/core/errors.hpp"

namespace poisson3d::io {

/// Its reader knows where the user named the file.
class ImageError : public InputError {
 public:
  ImageError(const std::string& cause, std::string hint) : InputError({}, cause, std::move(hint)) {}
};

/// Each page is a plane. A single page has two axes.
SharedArray read_tiff(const std::filesystem::path& file);
SharedArray read_npy(const std::filesystem::path& file);
/// The file must hold the array and nothing else.
SharedArray read_raw(const std::filesystem::path& file, const SharedArray::Shape& shape,
                     ElementType type);

/// All bytes of a file, which are read only when they are used.
SharedArray mapped_bytes(const std::filesystem::path& file);
/// A dense array among those.
SharedArray array_within(const SharedArray& bytes, std::uint64_t offset,
                         const SharedArray::Shape& shape, ElementType type);
double bytes_of(const SharedArray::Shape& shape, ElementType type);

}  // namespace poisson3d::io
