// A stack of pages.

#include <fmt/format.h>

#include <charconv>

#include "io/images/tiff_file.hpp"
#include "solver/backend/host.hpp"
#include "solver/core/parallel.hpp"
#include "solver/model/text.hpp"

namespace poisson3d::io {
namespace {

/// The whole number that follows some words; 1 if they are not there.
Index number_after(std::string_view text, std::string_view words) {
  Index number = 1;
  if (const std::size_t at = text.find(words); at != text.npos)
    std::from_chars(text.data() + at + words.size(), text.data() + text.size(), number);
  return number;
}

/// The planes that the first page's description claims. ImageJ, past 4 GiB, and tifffile on request
/// give only the first one a page.
Index claimed_planes(const std::string& description) {
  if (description.find("\"truncated\": true") != description.npos)
    return number_after(description, "\"shape\": [");
  const bool is_imagej = description.starts_with("ImageJ=");
  const auto count = [&](const char* imagej, const char* ome) {
    return number_after(description, is_imagej ? imagej : ome);
  };
  const Index channels = count("\nchannels=", " SizeC=\"");
  const Index slices = count("\nslices=", " SizeZ=\"");
  const Index frames = count("\nframes=", " SizeT=\"");
  // tifffile calls the planes of a plain stack channels.
  if (channels > 1 &&
      (slices > 1 || frames > 1 || description.find("mode=composite") != description.npos))
    throw ImageError("it has several colour channels",
                     "split them, and save one label for each voxel");
  if (slices > 1 && frames > 1)
    throw ImageError("it is a series of stacks in time", "save one of them");
  return is_imagej ? number_after(description, "\nimages=") : 1;
}

SharedArray without_pages(const std::filesystem::path& file, const TiffFile& tiff, Index planes,
                          Index pages) {
  TiffFile::Page page = tiff.page();
  const std::optional<std::uint64_t> start = tiff.start_of_plain_values();
  if (pages > 1 || !start) {
    throw ImageError(
        fmt::format("the file is cut short: it claims {} pages, and holds {}", planes, pages),
        "copy or save it again");
  }
  page.type.is_swapped = tiff.is_swapped();
  return array_within(mapped_bytes(file), *start, {planes, page.height, page.width}, page.type);
}

}  // namespace

SharedArray read_tiff(const std::filesystem::path& file) {
  TiffFile tiff(file);
  const Index claimed = claimed_planes(tiff.description());
  std::vector<std::uint64_t> offsets;
  TiffFile::Page first;
  do {
    if (tiff.is_thumbnail()) continue;
    const TiffFile::Page page = tiff.page();
    if (offsets.empty()) first = page;
    if (page != first) {
      throw ImageError(
          fmt::format("page {} differs from the first in its size or its type", offsets.size() + 1),
          "save a stack whose pages are all alike");
    }
    offsets.push_back(tiff.offset_of_page());
  } while (tiff.next_page());
  const Index pages = std::ssize(offsets);
  if (pages == 0) throw ImageError("it holds a thumbnail alone", "save it again");
  if (claimed > pages) return without_pages(file, tiff, claimed, pages);

  SharedArray::Shape shape{pages, first.height, first.width};
  const double bytes = bytes_of(shape, first.type);
  if (bytes > static_cast<double>(available_host_bytes()))
    throw ImageError("its pages take " + bytes_text(bytes) + ", which does not fit the memory",
                     "crop it first");
  // Its memory is touched only as pages are decoded, so a false header costs nothing.
  const std::shared_ptr<unsigned char> values(
      static_cast<unsigned char*>(std::malloc(static_cast<std::size_t>(bytes))), std::free);
  if (!values) throw std::bad_alloc();
  ask_for_huge_pages(values.get(), static_cast<std::size_t>(bytes));
  PerThread<std::optional<TiffFile>> readers;
  parallel_for(pages, [&](Index page) {
    TiffFile& reader = readers.own() ? *readers.own() : readers.own().emplace(file);
    reader.go_to(offsets[page]);
    reader.decode(first, values.get() + page * first.height * first.width * first.type.bytes);
  });
  if (pages == 1) shape.erase(shape.begin());
  return {values.get(), first.type, shape, SharedArray::dense_strides(shape, first.type.bytes),
          std::nullopt, values};
}

}  // namespace poisson3d::io
