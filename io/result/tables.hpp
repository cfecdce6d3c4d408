#pragma once

// A result's attributes and small tables, both ways.

#include "io/result/columns.hpp"
#include "io/result/history.hpp"
#include "io/result/summary.hpp"

namespace poisson3d::io {

inline constexpr const char* result_format = "poisson3d-result";
inline constexpr const char* study_format = "poisson3d-study";
inline constexpr const char* effective_format = "poisson3d-effective";
/// A file has the lowest version that a reader needs for it. Version 2 has uneven and flat axes.
inline constexpr Index newest_format_version = 2;
inline constexpr Index study_format_version = 1;
inline Index format_version_for(const Grid& grid) { return grid.is_regular() ? 1 : 2; }

void write_summary(const hdf5::Group& root, const Summary& summary);
Summary read_summary(const hdf5::Group& root);

/// From its two or more coordinates.
Axis read_listed_axis(const hdf5::Array& scale);

void write_probes(const hdf5::Group& parent, const std::vector<NamedProbe>& probes,
                  const Units& units, bool is_unit_potential);
std::vector<NamedProbe> read_probes(const hdf5::Group& parent);

void write_history(const hdf5::Group& root, const History& history, const Units& units);
History read_history(const hdf5::Group& root);

void write_config(const hdf5::Group& root, const std::string& resolved);
std::string read_config(const hdf5::Group& root);

/// A unit potential is a pure number, and its field is one over a length.
std::string unit_of(Quantity quantity, const Units& units, bool is_unit_potential);
void describe(const hdf5::Object& array, const std::string& units, const std::string& long_name);

}  // namespace poisson3d::io
