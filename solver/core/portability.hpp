#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

/// Marks a function that both back ends inline into their loops.
#ifdef __CUDACC__
#define POISSON_HD __host__ __device__ __forceinline__
#elif defined(POISSON3D_SANITIZE)  // Each inlined copy would have all its checks compiled anew.
#define POISSON_HD inline
#else
#define POISSON_HD inline __attribute__((always_inline))
#endif

/// Marks a template that kernels may call, and that the host may also give callbacks of its own.
#ifdef __CUDACC__
#define POISSON_SHARED __host__ __device__ __forceinline__
#else
#define POISSON_SHARED
#endif

/// For a long function, of which each back end keeps one copy.
#ifdef __CUDACC__
#define POISSON_OUTLINED __host__ __device__ __noinline__
#else
#define POISSON_OUTLINED __attribute__((noinline, flatten))
#endif

/// Unrolls a short loop whole, so that the arrays that it indexes stay in registers.
#if defined(__CUDA_ARCH__)
#define POISSON_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define POISSON_UNROLL
#else
#define POISSON_UNROLL _Pragma("GCC unroll 8")
#endif

namespace poisson3d {

/// Counts and offsets of nodes, which pass 2^31 on large grids.
using Index = std::int64_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// |value|, with NaN turned into infinity so that a maximum cannot drop it.
template <class Real>
POISSON_HD Real magnitude(Real value) {
  const Real size = std::fabs(value);
  constexpr Real unbounded = std::numeric_limits<Real>::infinity();
  return size < unbounded ? size : unbounded;
}

/// By value, unlike std::max, so that loops vectorise and device code needs no addresses.
template <class T>
POISSON_HD T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
POISSON_HD T smaller(T a, T b) {
  return b < a ? b : a;
}

/// A sum, or 0 if it is no more than the rounding that is left where its last `term` cancels the
/// others. Charges that neutralise each other then leave no noise to solve for.
POISSON_HD double zero_if_cancelled(double sum, double term) {
  return std::fabs(sum) < 1e-14 * std::fabs(term) ? 0 : sum;
}

/// These two have no branch. With one, g++ compiles a loop for each outcome, or does not vectorise.
POISSON_HD bool both(bool a, bool b) { return (static_cast<int>(a) & static_cast<int>(b)) != 0; }
template <class T = double>
POISSON_HD T halved_if(bool condition) {
#ifdef __CUDA_ARCH__
  return condition ? T{0.5} : T{1};
#else
  return 1 - T{0.5} * static_cast<T>(condition);
#endif
}

template <class T>
POISSON_HD T divide_up(T count, T divisor) {
  return (count + divisor - 1) / divisor;
}

template <class T>
POISSON_HD T round_up(T count, T multiple) {
  return divide_up(count, multiple) * multiple;
}

}  // namespace poisson3d
