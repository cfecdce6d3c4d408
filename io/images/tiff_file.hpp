#pragma once

#include <tiffio.h>

#include "io/images/formats.hpp"

namespace poisson3d::io {

/// A TIFF file that libtiff has open at one of its pages. It prints nothing.
class TiffFile {
 public:
  struct Page {
    std::uint32_t width = 0, height = 0;
    std::uint16_t bits = 0;
    ElementType type;  ///< In which it is read. Fewer bits than 8 become a byte.

    bool operator==(const Page&) const = default;
  };

  explicit TiffFile(const std::filesystem::path& file);

  /// Returns false after the last.
  bool next_page();
  std::uint64_t offset_of_page() const { return TIFFCurrentDirOffset(tiff_.get()); }
  void go_to(std::uint64_t offset);

  bool is_thumbnail() const;
  /// Throws unless it is a plain plane of numbers, all of whose bytes are in the file.
  Page page() const;
  std::string description() const;
  /// Where its values start, if they are stored as they are and in one run.
  std::optional<std::uint64_t> start_of_plain_values() const;
  bool is_swapped() const { return TIFFIsByteSwapped(tiff_.get()) != 0; }
  void decode(const Page& page, unsigned char* values);

 private:
  template <class T>
  T field(std::uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }
  void require_stored_bytes(const Page& page) const;
  [[noreturn]] void refuse() const;

  std::unique_ptr<std::string> error_ = std::make_unique<std::string>();
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
  std::uint64_t file_bytes_ = 0;
};

}  // namespace poisson3d::io
