#pragma once

#include "solver/assembly/chunk_samples.hpp"
#include "solver/assembly/medium_boxes.hpp"

namespace poisson3d {

/// A material's own expression, sampled on a back end for some small boxes of nodes that lie well
/// within the material.
class ExpressionBoxes {
 public:
  ExpressionBoxes(Backend& backend, const Scene& scene, int material,
                  const std::vector<Box>& boxes);

  ExpressionSamples view() const;
  /// Where it may jump, or is not above 0. The samples do not hold there, so the host must look.
  const std::vector<Box>& suspects() const { return suspects_; }
  /// Of the other boxes.
  const MediumSurvey& survey() const { return survey_; }

 private:
  Field<Box> boxes_;
  std::array<Field<double>, 3> on_links_;
  Field<double> in_cells_;
  double screening_length_;
  std::vector<Box> suspects_;
  MediumSurvey survey_;
};

}  // namespace poisson3d
