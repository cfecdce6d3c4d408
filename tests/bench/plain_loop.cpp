// The CPU's baseline: a vectorised OpenMP triple loop with no reduction, built for this machine.

#include <utility>

#include "tests/bench/bench.hpp"

namespace poisson3d::bench {
namespace {

template <class Real>
double seconds_for_a_sweep(Index n, int sweeps) {
  std::vector<Real> first(static_cast<std::size_t>(n * n * n), 1);
  std::vector<Real> second = first;
  Real* u = first.data();
  Real* next = second.data();
  return best_seconds([&] {
           for (int sweep = 0; sweep < sweeps; ++sweep, std::swap(u, next)) {
#pragma omp parallel for collapse(2) schedule(static)
             for (Index k = 1; k < n - 1; ++k) {
               for (Index j = 1; j < n - 1; ++j) {
                 const Index start = (k * n + j) * n;
#pragma omp simd
                 for (Index i = start + 1; i < start + n - 1; ++i) {
                   next[i] =
                       (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) *
                       (Real{1} / 6);
                 }
               }
             }
             next[(n / 2 * n + n / 2) * n + n / 2] += Real{1} / 6;
           }
         }) /
         sweeps;
}

}  // namespace

double plain_loop_seconds(int nodes, int sweeps, Precision precision) {
  return precision == Precision::float32 ? seconds_for_a_sweep<float>(nodes, sweeps)
                                         : seconds_for_a_sweep<double>(nodes, sweeps);
}

}  // namespace poisson3d::bench
