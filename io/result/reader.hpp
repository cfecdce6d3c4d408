#pragma once

#include <functional>

#include "io/hdf5/hdf5.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::io {

/// Reads a block of a quantity's array, with all of a field's components.
std::vector<double> read_block(const hdf5::Array& array, Quantity quantity, hdf5::Shape start,
                               hdf5::Shape count);

/// Opens one of our files and hands its root to `use`. A file that is missing, damaged, another
/// program's or of a newer format throws an `InputError` of one line. So does the file of
/// `effective`, unless it can go to `use_effective`.
void with_stored_file(const std::filesystem::path& path,
                      const std::function<void(const hdf5::Group& root, bool is_study)>& use,
                      const std::function<void(const hdf5::Group& root)>& use_effective = {});

/// One number for each node: a stored quantity, or a component or the magnitude of the field.
struct Channel {
  Quantity quantity = Quantity::potential;
  int component = -1;  ///< Of the field; -1 for its magnitude.

  /// The quantity itself, or else each of its components.
  static std::vector<Channel> parts_of(Quantity quantity);
  static std::vector<std::string> names();
  static Channel named(const std::string& name);
  std::string name() const;
};

struct Plane {
  std::string name;
  int axis = 2;
  double position = 0;
  std::size_t columns = 0, rows = 0;
  std::vector<double> values;  ///< Row by row.

  /// With no values, for a text such as "z=0.5"; nothing for any other.
  static std::optional<Plane> at(const std::string& equation);
  /// From a solution that is still at hand.
  static Plane of(Solution& solution, const Grid& grid, const SliceRequest& slice, Channel channel);
};

/// The fields of a result, or of one of its unit potentials. Each call reads only what it needs.
class StoredFields {
 public:
  /// `unit_potential` is an electrode's name, or empty.
  StoredFields(const hdf5::Group& root, const Summary& summary, const std::string& unit_potential);

  /// Of a group whose field is named `flux`.
  StoredFields(hdf5::Group group, const Summary& summary);

  /// As the file names it.
  std::string name_of_channel(Channel channel) const;
  std::vector<Quantity> volumes() const;
  std::vector<std::string> slices() const;
  /// The name of the first, or with none the default plane.
  std::string first_slice() const;
  /// The first that the stored slice of this name holds, or else the first volume.
  Quantity first_quantity(const std::string& slice) const;
  std::string unit_of(Channel channel) const;

  /// `which` is a stored slice's name, or a plane such as "z=0.5" through the stored volume.
  Plane plane(const std::string& which, Channel channel) const;
  /// Whether `plane` has that quantity to give.
  bool has(const std::string& which, Quantity quantity) const;
  /// Trilinear in the stored volume; a conductor's label is the nearest node's.
  double at(const Vec3& point, Channel channel) const;

 private:
  hdf5::Array volume(Quantity quantity) const;
  Plane stored_slice(const std::string& name, Channel channel) const;
  Plane cut(int axis, double position, Channel channel) const;
  double wrapped(int axis, double coordinate) const;

  const Summary* summary_;
  hdf5::Group group_;
  bool is_unit_ = false;
  bool holds_flux_ = false;
};

/// Values along a straight line.
struct Line {
  std::vector<Vec3> points;
  std::vector<double> distances;

  /// With a `count` of 0, there is a point for each step that the line crosses, and they crowd
  /// where the nodes do.
  static Line between(const Grid& grid, const Vec3& from, const Vec3& to, int count);
};

}  // namespace poisson3d::io
