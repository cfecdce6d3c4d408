#pragma once

// The host's part of the links: the materials, and the places where an expression jumps. The back
// end has laid the background, so the work here grows with the area of their surfaces.

#include <map>

#include "solver/assembly/cut_cells.hpp"

namespace poisson3d {

/// The range of the links' permittivities, and whether any free node is screened.
struct MediumSurvey {
  double least = infinity;
  double most = 0;
  bool screened = false;

  void add(double permittivity) {
    least = smaller(least, permittivity);
    most = larger(most, permittivity);
  }
  void merge(const MediumSurvey& other) {
    *this = {smaller(least, other.least), larger(most, other.most), screened || other.screened};
  }
};

/// What one thread finds.
struct MediumBoxes {
  std::vector<MediumBox> boxes;
  /// For each large material that has an expression, the boxes that are left to the back end.
  std::map<int, std::vector<Box>> with_expressions;
  std::vector<Handover> handovers;
  MediumSurvey survey;
};

/// Finds the nodes of a box whose medium is not the background's samples. All that it is given must
/// outlive it.
class MediumBoxFinder {
 public:
  /// `jumps` holds the cells in which those samples do not hold.
  MediumBoxFinder(const Discretization& discretization, const AssembledCutCells& cut_cells,
                  std::span<const Int3> jumps, const Box& box);

  void find(PerThread<MediumBoxes>& found) const;
  /// Works out, node by node, some boxes that were left to the back end.
  void redo(int material, const std::vector<Box>& boxes, PerThread<MediumBoxes>& found) const;

 private:
  void add_part(const Box& part, const Layers& layers, MediumBoxes& found) const;
  bool is_plain(const Box& part, bool is_background) const;
  bool is_large(int material) const;
  void add_node(const Layers& layers, Int3 at, MediumBoxes& found) const;
  void fill(const Box& part, int material, MediumBoxes& found) const;

  const Discretization* discretization_;
  const Scene* scene_;
  Box box_;
  bool screened_;
  Medium medium_;
  CutQuarters quarters_;
  CellSet jumps_;
  Box off_seams_;
};

/// Adds what the background comes to on some nodes, other than those of `except`. The range of one
/// that varies is left to its samples.
void survey_background(const Discretization& discretization, const Box& box, const Box& except,
                       MediumSurvey& survey);

}  // namespace poisson3d
