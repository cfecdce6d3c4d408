#pragma once

#include "io/config/given_array.hpp"
#include "io/config/tree.hpp"
#include "solver/images/image.hpp"

#include <filesystem>

namespace poisson3d::io {

/// What `effective` is asked.
struct ImageRequest {
  struct Option {
    std::string key;  ///< `file`, `values`, `axis` and so on: see `read_image_job`.
    std::string yaml;
    std::string place;  ///< What the user calls it.
  };

  std::vector<Option> options;
  std::vector<std::string> settings{};  ///< Each is a "key.path=value".
  GivenArrays arrays{};
  bool keeps_fields = false;
};

struct ImageJob {
  Image image;
  ImageSettings settings;
  std::vector<std::filesystem::path> inputs;
};

/// Reads the whole image. Throws an `InputError` for any fault in it, or in the request.
ImageJob read_image_job(const ImageRequest& request);

}  // namespace poisson3d::io
