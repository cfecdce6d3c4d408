#pragma once

// The file of `effective`.

#include "io/result/draft.hpp"
#include "io/result/reader.hpp"
#include "solver/images/effective.hpp"

namespace poisson3d::io {

/// Nothing appears under its name before `finish`. A write that fails throws a `MachineError`.
class EffectiveWriter {
 public:
  EffectiveWriter(const std::filesystem::path& path, const Image& image,
                  const ImageSettings& settings);

  /// See `ImageObserver::take_fields`.
  void write_fields(int axis, const Box& voxels, const std::vector<double>& potentials,
                    const std::vector<double>& fluxes);
  void finish(const Effective& found);

 private:
  void guarded(const std::function<void()>& work);

  Draft draft_;
  hdf5::Group root_;
};

Effective read_effective(const hdf5::Group& root);

/// The fields along one axis of such a file. They lie on the voxels' centres, and a flux is read as
/// a field.
struct StoredTransport {
  /// With no axis `wanted`, the first that is stored.
  StoredTransport(const hdf5::Group& root, const std::string& wanted);

  int axis;
  Summary summary;
  StoredFields fields;
};

}  // namespace poisson3d::io
