// Runs each instruction of a formula on a piece of a row, with vector instructions where there are
// any. An instruction is run again only when a coordinate that it depends on has changed.

#include <utility>
#include <vector>

#include "solver/backend/access.hpp"
#include "solver/backend/cpu/operations.hpp"
#include "solver/backend/cpu/simd.hpp"
#include "solver/core/chunks.hpp"

namespace poisson3d::cpu {
namespace {

constexpr int piece_length = 128;
constexpr int rows_in_a_tile = 64;
using Piece = std::array<double, piece_length>;
using PieceLoop = void (*)(const double*, const double*, const double*, double*, int);

template <Operation What>
__attribute__((flatten)) void run_on_piece(const double* a, const double* b, const double* c,
                                           double* results, int count) {
  POISSON_INDEPENDENT
  for (int i = 0; i < count; ++i) results[i] = result_of(What, a[i], b[i], c[i]);
}

template <int... Number>
constexpr std::array<PieceLoop, operation_count> loops_for(std::integer_sequence<int, Number...>) {
  return {&run_on_piece<static_cast<Operation>(Number)>...};
}
constexpr auto piece_loops = loops_for(std::make_integer_sequence<int, operation_count>());

/// An instruction, with the places of the steps whose results it takes.
struct FormulaStep : Instruction {
  std::array<std::size_t, 3> operands{};
  unsigned axes = 0;  ///< A bit for each coordinate that it depends on.
};

std::vector<FormulaStep> steps_of(const View<const Instruction>& instructions) {
  std::vector<FormulaStep> steps;
  std::vector<std::size_t> waiting;
  for (int i = 0; i < instructions.box().extent(0); ++i) {
    FormulaStep step{BackendAccess::data(instructions)[i]};
    if (step.operation < Operation::constant) step.axes = 1U << static_cast<int>(step.operation);
    for (int k = operand_count(step.operation) - 1; k >= 0; --k) {
      step.operands.at(k) = waiting.back();
      step.axes |= steps[waiting.back()].axes;
      waiting.pop_back();
    }
    waiting.push_back(steps.size());
    steps.push_back(step);
  }
  return steps;
}

/// `pieces` has room for the results of each step.
void evaluate_tile(const EvaluateFormula& formula, const std::vector<FormulaStep>& steps,
                   const Box& tile, std::vector<Piece>& pieces) {
  const Layout& layout = BackendAccess::layout(formula.values);
  const int length = tile.extent(0);
  for_each_node(tile.with(0, tile.lo[0], tile.lo[0] + 1), [&](Int3 first) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const FormulaStep& step = steps[i];
      if (first != tile.lo && (step.axes & 2U) == 0) continue;
      const bool is_alike = (step.axes & 1U) == 0;
      const int count = is_alike ? 1 : length;
      double* const results = pieces[i].data();
      if (step.operation == Operation::constant) {
        results[0] = step.constant;
      } else if (const auto axis = static_cast<int>(step.operation); axis < 3) {
        std::copy_n(BackendAccess::data(formula.coordinates.at(axis)) + first.at(axis) -
                        layout.box.lo.at(axis),
                    count, results);
      } else {
        piece_loops.at(static_cast<int>(step.operation))(
            pieces[step.operands[0]].data(), pieces[step.operands[1]].data(),
            pieces[step.operands[2]].data(), results, count);
      }
      if (is_alike) std::fill_n(results, length, double{results[0]});
    }
    std::copy_n(pieces.back().begin(), length,
                BackendAccess::data(formula.values) + layout.offset(first));
  });
}

}  // namespace

void evaluate(const Box& box, const EvaluateFormula& formula) {
  const std::vector<FormulaStep> steps = steps_of(formula.instructions);
  const int width = divide_up(box.extent(0), divide_up(box.extent(0), piece_length));
  const std::vector<Box> tiles = tiles_of(box, {width, rows_in_a_tile, 1});
#pragma omp parallel if (box.size() > 4096)
  {
    std::vector<Piece> pieces(steps.size());
#pragma omp for schedule(static)
    for (const Box& tile : tiles) evaluate_tile(formula, steps, tile, pieces);
  }
}

}  // namespace poisson3d::cpu
