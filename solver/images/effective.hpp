#pragma once

#include <functional>

#include "solver/images/image.hpp"
#include "solver/machine.hpp"
#include "solver/methods/monitor.hpp"

namespace poisson3d {

/// Follows the solves for an image. As it stands, it shows nothing and keeps nothing.
class ImageObserver {
 public:
  ImageObserver() = default;
  ImageObserver(const ImageObserver&) = delete;
  ImageObserver& operator=(const ImageObserver&) = delete;
  virtual ~ImageObserver() = default;

  /// The monitor is in use until the next call. Its `max_error` is that of the conductivity.
  virtual Monitor& watch(const std::string& /*label*/) { return silent_; }

  /// Whether it is to be given the cell-centred fields of each axis.
  virtual bool wants_fields() const { return false; }
  /// Of some subdivided voxels, in (z, y, x) order. There are three fluxes for each.
  virtual void take_fields(int /*axis*/, const Box& /*voxels*/,
                           const std::vector<double>& /*potentials*/,
                           const std::vector<double>& /*fluxes*/) {}

 private:
  Monitor silent_;
};

/// The count of subdivided voxels along each axis.
Int3 subdivided(const Image& image, const ImageSettings& settings);

/// A back end that the request allows, and that the image is likely to fit.
Machine machine_for(const MachineRequest& request, const Image& image,
                    const ImageSettings& settings);

/// The cell-centred scheme gives a lower bound, by Thomson's principle, and the node-centred one an
/// upper bound, by Dirichlet's.
Effective find_effective(Backend& backend, const Image& image, const ImageSettings& settings,
                         ImageObserver& observer);

}  // namespace poisson3d
