// NumPy's format: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html

#include <algorithm>
#include <charconv>
#include <regex>

#include "io/images/formats.hpp"
#include "solver/core/axis.hpp"

namespace poisson3d::io {
namespace {

/// That of an array of plain numbers is far shorter, but for its padding.
constexpr std::size_t longest_npy_header = 1000;

[[noreturn]] void refuse_npy(const std::string& cause) {
  throw ImageError(cause, "save an array of plain numbers with numpy.save");
}

/// What the pattern's group matches after a key of the header, which is a Python dict.
std::string entry_of(const std::string& header, const std::string& key,
                     const std::string& pattern) {
  std::smatch match;
  if (std::regex_search(header, match, std::regex("['\"]" + key + "['\"] *: *" + pattern)))
    return match[1];
  refuse_npy(key == "descr" ? "it does not hold integers or real numbers of up to 8 bytes"
                            : "its header is damaged");
}

SharedArray::Shape shape_in(const std::string& text) {
  SharedArray::Shape shape;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at < end; ++at) {
    if (*at < '0' || *at > '9') continue;
    Index& count = shape.emplace_back();
    at = std::from_chars(at, end, count).ptr;
    if (count == 0 || count > most_nodes_on_an_axis)
      refuse_npy("an axis is empty, or longer than 2^28");
  }
  if (shape.size() > 3) {
    throw ImageError(
        "the array has " + std::to_string(shape.size()) + " axes, and so may be in colour",
        "save one label for each voxel");
  }
  return shape;
}

}  // namespace

SharedArray read_npy(const std::filesystem::path& file) {
  const SharedArray bytes = mapped_bytes(file);
  const std::string_view all(reinterpret_cast<const char*>(bytes.first), bytes.size());
  if (all.size() < 12 || !all.starts_with("\x93NUMPY")) refuse_npy("it is not a .npy file");
  const ElementType length{ElementType::unsigned_integer,
                           static_cast<std::uint8_t>(all[6] == 1 ? 2 : 4)};
  const std::size_t start = 8 + length.bytes;
  const auto size = static_cast<std::size_t>(length.value_at(bytes.first + 8));
  const std::string header(all.substr(start, std::min(size, longest_npy_header)));

  const std::string code = entry_of(header, "descr", "['\"]([<>|=](?:b1|[ui][1248]|f[248]))['\"]");
  const ElementType type{code[1] == 'f'   ? ElementType::real
                         : code[1] == 'i' ? ElementType::signed_integer
                                          : ElementType::unsigned_integer,
                         static_cast<std::uint8_t>(code[2] - '0'), code[0] == '>'};
  SharedArray array = array_within(bytes, start + size,
                                   shape_in(entry_of(header, "shape", "\\(([0-9L, ]*)\\)")), type);
  if (entry_of(header, "fortran_order", "(True|False)") == "True") {
    array.strides =
        SharedArray::dense_strides({array.shape.rbegin(), array.shape.rend()}, type.bytes);
    std::ranges::reverse(array.strides);
  }
  return array;
}

}  // namespace poisson3d::io
