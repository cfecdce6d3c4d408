// STL, OBJ and PLY files, through Assimp.

#include "io/config/shape_readers.hpp"

#ifdef POISSON3D_HAS_ASSIMP
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <fmt/format.h>

#include <assimp/Importer.hpp>
#include <cstring>
#include <fstream>
#include <regex>

#include "io/text.hpp"
#include "solver/core/parallel.hpp"

namespace poisson3d::io {
namespace {

/// No file within the limit on triangles is larger, even as text.
constexpr std::uintmax_t largest_mesh_file = 400 * most_triangles;

[[noreturn]] void refuse_file(const Value& file, const std::string& cause,
                              const std::string& hint = "export it again, as a binary STL") {
  file.fail("cannot read the mesh " + quote(file.tree().text) + ": " + cause, hint);
}

std::size_t count_of(std::string_view text, std::string_view word) {
  std::size_t count = 0;
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1))
    ++count;
  return count;
}

/// A binary STL is a header of 80 bytes, its count of triangles, and 50 bytes for each.
std::uintmax_t size_of_binary_stl(std::string_view start) {
  std::uint32_t count = 0;
  if (start.size() >= 84) std::memcpy(&count, start.data() + 80, sizeof count);
  return 84 + std::uintmax_t{50} * count;
}

/// Assimp takes a PLY header on trust, and goes on past the end of the file.
void require_whole_ply(const Value& file, const std::string& bytes) {
  const std::size_t end = bytes.find("end_header");
  if (end > 1 << 16) refuse_file(file, "it has no PLY header");
  const std::string header = bytes.substr(0, end);
  const std::regex element(R"(element[ \t]{1,9}(\w{1,40})[ \t]{1,9}(\d{1,40}))");
  double claimed = 0;
  for (auto found = std::sregex_iterator(header.begin(), header.end(), element);
       found != std::sregex_iterator(); ++found)
    claimed += parse_number(found->str(2)).value_or(infinity);
  const std::string_view body = std::string_view(bytes).substr(end);
  const bool is_text = header.find("ascii") != std::string::npos;
  // A binary row has at least a count and three indices.
  if (claimed > static_cast<double>(is_text ? larger(count_of(body, "\n"), count_of(body, "\r"))
                                            : body.size() / 4))
    refuse_file(file, "it is cut short of what its header claims");
}

/// Assimp stops at a normal that is no number, such as Windows's `-1.#IND`. None is needed.
std::string without_normals(std::string_view stl) {
  std::string text;
  text.reserve(stl.size());
  for (std::size_t at = stl.find("facet normal"); at != std::string_view::npos;
       at = stl.find("facet normal")) {
    text.append(stl.substr(0, at)).append("facet normal 0 0 0 ");
    stl.remove_prefix(smaller(stl.find("outer", at), stl.size()));
  }
  return text.append(stl);
}

/// Assimp takes a comment in an OBJ for one only at the start of a line.
void blank_comments(std::string& obj) {
  bool is_comment = false;
  for (char& letter : obj) {
    is_comment = letter == '#' || (is_comment && letter != '\n' && letter != '\r');
    if (is_comment) letter = '\n';
  }
}

/// The bytes that Assimp is to read. It counts their triangles or polygons first.
std::string checked_bytes(const Value& file, const std::filesystem::path& path,
                          const std::string& format) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) refuse_file(file, error.message(), "paths are relative to the config");
  std::ifstream stream(path, std::ios::binary);
  std::string bytes(smaller<std::uintmax_t>(size, 84), '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  const bool is_binary_stl =
      format == "stl" && size_of_binary_stl(bytes) <= size &&
      (size_of_binary_stl(bytes) == size || bytes.find('\0') != std::string::npos);
  if (is_binary_stl)
    admit_triangles(file, static_cast<double>(size_of_binary_stl(bytes) - 84) / 50);
  if (size > largest_mesh_file) admit_triangles(file, infinity);
  const std::ptrdiff_t start = std::ssize(bytes);
  bytes.resize(is_binary_stl ? size_of_binary_stl(bytes) : size);
  if (!stream.read(bytes.data() + start, std::ssize(bytes) - start))
    refuse_file(file, "it cannot be opened or read", "see to its permissions");
  if (bytes.empty()) refuse_file(file, "it is empty");
  if (is_binary_stl) return bytes;
  if (format == "stl" && bytes.find('\0') != std::string::npos)
    refuse_file(file, "it is cut short of the triangles that its header claims");
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);  // UTF-8's mark.
  if (format == "ply") require_whole_ply(file, bytes);
  if (format == "obj") blank_comments(bytes);
  if (format == "stl") bytes = without_normals(lower_case(bytes));
  if (count_of(bytes, format == "stl" ? "endfacet" : "\nf ") > most_triangles)
    admit_triangles(file, infinity);
  if (format == "stl" && count_of(bytes, "endsolid") == 0 && count_of(bytes, "facet") > 0)
    refuse_file(file, "it is cut short, with no 'endsolid'");
  return bytes;
}

/// float32 holds 0.3 as 0.30000001, which would part it from a wall or a box at 0.3. So a number
/// that lies within rounding of one with six digits is taken for that.
double as_drawn(float stored) {
  if (stored == 0) return 0;
  const double scale = std::pow(10, 5 - std::floor(std::log10(std::fabs(stored))));
  const double rounded = std::round(stored * scale) / scale;
  return std::fabs(rounded - stored) <= 1.2e-7 * std::fabs(stored) ? rounded : stored;
}

void add_triangles(const Value& file, const aiMesh& part, Triangles& mesh) {
  const auto first = static_cast<int>(mesh.vertices.size());
  for (const aiVector3D& vertex : std::span(part.mVertices, part.mNumVertices)) {
    if (!std::isfinite(vertex.x) || !std::isfinite(vertex.y) || !std::isfinite(vertex.z))
      refuse_file(file, "a vertex is NaN or infinite");
    mesh.vertices.push_back({vertex.x, vertex.y, vertex.z});
  }
  for (const aiFace& face : std::span(part.mFaces, part.mNumFaces)) {
    if (face.mNumIndices != 3) continue;
    const auto corner = [&](int k) { return first + static_cast<int>(face.mIndices[k]); };
    mesh.corners.push_back({corner(0), corner(1), corner(2)});
  }
}

}  // namespace

Triangles read_mesh_file(const Value& file) {
  const std::filesystem::path path = file.input_path();
  const std::string format = replace_all(
      lower_case(std::filesystem::path(file.tree().text).extension().string()), ".", "");
  if (format != "stl" && format != "obj" && format != "ply")
    refuse_file(file, "its name does not end in .stl, .obj or .ply",
                "export it in one of those formats");
  const double counted = file.reading().triangles;
  Triangles mesh;
  {
    // From memory, so that Assimp opens no other file that this one names. An STL is all triangles.
    const std::string bytes = checked_bytes(file, path, format);
    const unsigned steps =
        format == "stl" ? 0 : aiProcess_ValidateDataStructure | aiProcess_Triangulate;
    Assimp::Importer importer;
    const aiScene* scene =
        importer.ReadFileFromMemory(bytes.data(), bytes.size(), steps, format.c_str());
    if (scene == nullptr) {
      // Its message may go on with all the rest of the file.
      const std::string cause = replace_all(importer.GetErrorString(), "$$$___magic___$$$", "mesh");
      refuse_file(file, printable(cause.substr(0, smaller<std::size_t>(cause.find('\n'), 200))));
    }
    for (const aiMesh* part : std::span(scene->mMeshes, scene->mNumMeshes))
      add_triangles(file, *part, mesh);
  }
  file.reading().triangles = counted;
  admit_triangles(file, mesh.size());
  mesh.weld();
  parallel_for(std::ssize(mesh.vertices), [&](Index i) {
    for (double& coordinate : mesh.vertices[i])
      coordinate = as_drawn(static_cast<float>(coordinate));
  });
  return mesh;
}

}  // namespace poisson3d::io

#else

poisson3d::Triangles poisson3d::io::read_mesh_file(const Value& file) {
  file.fail("this program was built without Assimp, and so reads no meshes",
            "install libassimp-dev, and build it again");
}

#endif
