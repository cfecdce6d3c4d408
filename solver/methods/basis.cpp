#include "solver/methods/basis.hpp"

#include <numbers>
#include <optional>

#include "solver/backend/eigenvectors.hpp"

namespace poisson3d {
namespace {

/// An end about which every mode is even or odd, at this many half spacings beyond its last node.
struct Symmetry {
  int offset = 0;
  bool odd = false;
};

std::optional<Symmetry> symmetry_of(const Chain& chain, int end) {
  const bool whole = chain.share[end] == 1;
  if (chain.ground[end] == 0) return Symmetry{whole ? 1 : 0, false};
  if (whole && chain.ground[end] == chain.link) return Symmetry{2, true};
  if (whole && chain.ground[end] == 2 * chain.link) return Symmetry{1, true};
  return std::nullopt;
}

/// Every phase is a whole number of steps, so one table of cosines serves all modes.
std::vector<double> waves(int count, Symmetry first, Symmetry last) {
  const Index quarter = 2 * (count - 1) + first.offset + last.offset;
  std::vector<double> cosines(static_cast<std::size_t>(4 * quarter));
  for (Index i = 0; i < 4 * quarter; ++i) {
    cosines[i] =
        std::cos(std::numbers::pi / 2 * static_cast<double>(i) / static_cast<double>(quarter));
  }
  std::vector<double> vectors(static_cast<std::size_t>(Index{count} * count));
  for (Index mode = 0; mode < count; ++mode) {
    const Index number = 2 * mode + static_cast<int>(first.odd) + static_cast<int>(last.odd);
    Index phase = (number * first.offset + (first.odd ? 3 * quarter : 0)) % (4 * quarter);
    for (Index i = 0; i < count; ++i) {
      vectors[mode * count + i] = cosines[phase];
      phase += 2 * number;
      if (phase >= 4 * quarter) phase -= 4 * quarter;
    }
  }
  return vectors;
}

std::vector<double> computed_vectors(const Chain& chain) {
  const int last = chain.count - 1;
  std::vector<double> diagonal;
  std::vector<double> beside;
  for (int i = 0; i <= last; ++i) {
    const double links =
        (i > 0 ? chain.link : chain.ground[0]) + (i < last ? chain.link : chain.ground[1]);
    diagonal.push_back(links / share_in(chain, i));
    if (i < last)
      beside.push_back(-chain.link / std::sqrt(share_in(chain, i) * share_in(chain, i + 1)));
  }
  std::vector<double> vectors = tridiagonal_eigenvectors(diagonal, beside);
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    vectors[i] /= std::sqrt(share_in(chain, static_cast<int>(i % diagonal.size())));
  }
  return vectors;
}

}  // namespace

double share_in(const Chain& chain, int node) {
  return (node == 0 ? chain.share[0] : 1) * (node == chain.count - 1 ? chain.share[1] : 1);
}

SplitAxis SplitAxis::of(const Chain& whole, int first, bool periodic, bool split_if_possible,
                        int alignment) {
  const int count = whole.count;
  const bool alike = whole.share[0] == whole.share[1] && whole.ground[0] == whole.ground[1];
  if (count < 2 || !(periodic || (alike && split_if_possible)))
    return {{first, count, count, 0, 0, round_up(count, alignment)}, {whole}};
  // The mirror passes through the middle node, or else through the middle link. A ring has a
  // second one, through the link that closes it.
  const bool through_node = count % 2 == 1;
  Chain even = whole;
  even.count = count - count / 2;
  even.share[1] = through_node ? 0.5 : 1;
  even.ground[1] = 0;
  Chain odd = whole;
  odd.count = count / 2;
  odd.share[1] = 1;
  odd.ground[1] = through_node ? whole.link : 2 * whole.link;
  if (periodic) odd.ground[0] = 2 * whole.link;
  const int odd_start = round_up(even.count, alignment);
  return {
      {first, count, even.count, odd.count, odd_start, odd_start + round_up(odd.count, alignment)},
      {even, odd}};
}

// Each eigenvalue is its mode's energy, a sum of squares, so that the small ones keep their digits.
Modes Modes::of(const Chain& chain) {
  const std::optional<Symmetry> first = symmetry_of(chain, 0);
  const std::optional<Symmetry> last = symmetry_of(chain, 1);
  Modes modes{{}, first && last ? waves(chain.count, *first, *last) : computed_vectors(chain)};
  for (Index mode = 0; mode < chain.count; ++mode) {
    double* v = &modes.vectors[mode * chain.count];
    const int end = chain.count - 1;
    double norm = 0;
    double energy = chain.ground[0] * v[0] * v[0] + chain.ground[1] * v[end] * v[end];
    for (int i = 0; i <= end; ++i) {
      norm += share_in(chain, i) * v[i] * v[i];
      if (i < end) energy += chain.link * (v[i + 1] - v[i]) * (v[i + 1] - v[i]);
    }
    modes.eigenvalues.push_back(energy / norm);
    const double factor = 1 / std::sqrt(norm);
    for (int i = 0; i <= end; ++i) v[i] *= factor;
  }
  return modes;
}

}  // namespace poisson3d
