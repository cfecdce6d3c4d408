#include "io/images/tiff_file.hpp"

#include <fmt/format.h>

#include <cstdarg>

#include "solver/backend/host.hpp"
#include "solver/core/axis.hpp"

namespace poisson3d::io {
namespace {

__attribute__((format(printf, 4, 0))) int note_tiff_error(TIFF* /*tiff*/, void* text,
                                                          const char* /*module*/,
                                                          const char* format, va_list arguments) {
  std::array<char, 200> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  if (text != nullptr && static_cast<std::string*>(text)->empty())
    *static_cast<std::string*>(text) = message.data();
  return 1;
}

/// Copies a row of a strip or a tile, and gives each value of fewer than 8 bits a byte.
void unpack_row(const unsigned char* from, std::size_t count, unsigned bits, unsigned char* to) {
  if (bits >= 8) {
    std::copy_n(from, count * bits / 8, to);
    return;
  }
  for (std::size_t i = 0; i < count; ++i)
    to[i] = from[i * bits / 8] >> (8 - bits - i * bits % 8) & ((1U << bits) - 1);
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& file) : file_bytes_(mapped_bytes(file).size()) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_tiff_error, error_.get());
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_tiff_error, nullptr);
  tiff_.reset(TIFFOpenExt(file.c_str(), "rm", options.get()));
  if (!tiff_) refuse();
}

void TiffFile::refuse() const {
  throw ImageError(
      "it is cut short, damaged or no TIFF file" + (error_->empty() ? "" : " (" + *error_ + ")"),
      "copy or save it again");
}

bool TiffFile::next_page() {
  if (TIFFLastDirectory(tiff_.get()) != 0) return false;
  if (TIFFReadDirectory(tiff_.get()) == 0) refuse();
  return true;
}

void TiffFile::go_to(std::uint64_t offset) {
  if (TIFFSetSubDirectory(tiff_.get(), offset) == 0) refuse();
}

bool TiffFile::is_thumbnail() const {
  return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

TiffFile::Page TiffFile::page() const {
  if (field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) != 1) {
    throw ImageError("it is a colour image",
                     "save one label for each voxel: as 8-bit in ImageJ, or with "
                     "photometric='minisblack' in tifffile");
  }
  const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_real = format == SAMPLEFORMAT_IEEEFP;
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (!std::has_single_bit(bits) || bits > 64 ||
      bits < (is_real     ? 16
              : is_signed ? 8
                          : 1) ||
      format > SAMPLEFORMAT_VOID || field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    throw ImageError("its pages are not planes of plain numbers",
                     "save it as a stack of 8, 16 or 32 bits");
  }
  const Page page{field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                  field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                  bits,
                  {is_real     ? ElementType::real
                   : is_signed ? ElementType::signed_integer
                               : ElementType::unsigned_integer,
                   static_cast<std::uint8_t>(divide_up<int>(bits, 8))}};
  if (std::min(page.width, page.height) == 0 ||
      std::max(page.width, page.height) > std::uint32_t{most_nodes_on_an_axis})
    refuse();
  require_stored_bytes(page);
  return page;
}

void TiffFile::require_stored_bytes(const Page& page) const {
  TIFF* const tiff = tiff_.get();
  const std::uint32_t count =
      TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  const bool is_plain = field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  bool is_there =
      count <= file_bytes_ && (!is_plain || 1.0 * page.width * page.height * page.bits / 8 <=
                                                static_cast<double>(file_bytes_));
  for (std::uint32_t part = 0; is_there && part < count; ++part) {
    const std::uint64_t start = TIFFGetStrileOffset(tiff, part);
    const std::uint64_t bytes = TIFFGetStrileByteCount(tiff, part);
    is_there = bytes > 0 && start <= file_bytes_ && bytes <= file_bytes_ - start;
  }
  if (is_there) return;
  throw ImageError(fmt::format("the file is cut short: it does not hold all of a page of {} x {}",
                               page.width, page.height),
                   "copy or save it again");
}

std::string TiffFile::description() const {
  const char* text = nullptr;
  TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &text);
  return text == nullptr ? "" : text;
}

std::optional<std::uint64_t> TiffFile::start_of_plain_values() const {
  const bool is_plain = TIFFIsTiled(tiff_.get()) == 0 &&
                        field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                        field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) >= 8;
  return is_plain ? std::optional(TIFFGetStrileOffset(tiff_.get(), 0)) : std::nullopt;
}

// A strip is a tile as wide as the page.
void TiffFile::decode(const Page& page, unsigned char* values) {
  TIFF* const tiff = tiff_.get();
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const std::size_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const std::size_t height =
      is_tiled ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
               : std::min(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
  const std::size_t row_bytes = divide_up<std::size_t>(width * page.bits, 8);
  const double bytes = static_cast<double>(row_bytes) * static_cast<double>(height);
  if (bytes == 0 || (bytes > 1e8 && bytes > static_cast<double>(available_host_bytes()) / 2))
    refuse();
  const auto part =
      std::make_unique_for_overwrite<unsigned char[]>(row_bytes * height);  // NOLINT(*-c-arrays)
  std::uint32_t number = 0;
  for (std::size_t top = 0; top < page.height; top += height) {
    const std::size_t rows = std::min(height, page.height - top);
    const auto wanted = static_cast<tmsize_t>(row_bytes * (is_tiled ? height : rows));
    for (std::size_t left = 0; left < page.width; left += width) {
      if ((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number++, part.get(),
                                                                  wanted) != wanted)
        refuse();
      for (std::size_t row = 0; row < rows; ++row) {
        unpack_row(part.get() + row * row_bytes, std::min(width, page.width - left), page.bits,
                   values + ((top + row) * page.width + left) * page.type.bytes);
      }
    }
  }
}

}  // namespace poisson3d::io
