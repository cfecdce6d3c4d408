#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/// Compiles a function, with all that it calls, for AVX-512, AVX2 and plain x86-64. The loader
/// picks the best that the machine has.
#if defined(__x86_64__) && !defined(__clang__) && !defined(POISSON3D_SANITIZE)
#define POISSON_VECTORISED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define POISSON_VECTORISED __attribute__((flatten))
#endif

/// Promises that the next loop's iterations do not depend on each other.
#ifdef __clang__
#define POISSON_INDEPENDENT
#else
#define POISSON_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace poisson3d::cpu {

/// Under the sanitizers nothing does, and a loop's variants would only cost compile time.
#ifdef POISSON3D_SANITIZE
inline constexpr bool vectorises = false;
#else
inline constexpr bool vectorises = true;
#endif

/// Takes subnormal numbers as zero on this thread, while it lives. The front that spreads from a
/// point charge is made of them, and many processors take a hundred cycles over each.
class FlushSubnormals {
 public:
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
#if defined(__x86_64__)
  FlushSubnormals() { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#else
  FlushSubnormals() {}
#endif
};

}  // namespace poisson3d::cpu
