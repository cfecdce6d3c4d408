#pragma once

// The types in which other programs store numbers.

#include <cstring>

#include "solver/core/portability.hpp"

namespace poisson3d {

struct ElementType {
  enum Kind : std::uint8_t { unsigned_integer, signed_integer, real, bfloat };

  Kind kind = real;
  std::uint8_t bytes = 8;   ///< 1, 2, 4 or 8.
  bool is_swapped = false;  ///< Whether its bytes are in the reverse of this machine's order.

  template <class T>
  static constexpr ElementType of() {
    using Limits = std::numeric_limits<T>;
    return {!Limits::is_integer ? real
            : Limits::is_signed ? signed_integer
                                : unsigned_integer,
            sizeof(T)};
  }
  bool is_integer() const { return kind == unsigned_integer || kind == signed_integer; }
  bool operator==(const ElementType&) const = default;

  /// The element need not be aligned.
  POISSON_HD double value_at(const unsigned char* element) const {
    const std::uint64_t bits = bytes == 8   ? bits_at<std::uint64_t>(element)
                               : bytes == 4 ? bits_at<std::uint32_t>(element)
                               : bytes == 2 ? bits_at<std::uint16_t>(element)
                                            : *element;
    const int unused = 64 - 8 * bytes;
    if (kind == unsigned_integer) return static_cast<double>(bits);
    if (kind == signed_integer)
      return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    if (bytes == 8) return from_bits<double>(bits);
    if (bytes == 4 || kind == bfloat)
      return from_bits<float>(static_cast<std::uint32_t>(bits << (32 - 8 * bytes)));
    return half_precision(static_cast<int>(bits));
  }

 private:
  template <class Bits>
  POISSON_HD std::uint64_t bits_at(const unsigned char* element) const {
    Bits bits = 0;
#ifdef __CUDA_ARCH__
    // A GPU would copy byte by byte.
    if (!is_swapped && reinterpret_cast<std::uintptr_t>(element) % sizeof bits == 0)
      return *reinterpret_cast<const Bits*>(element);
#endif
    if (!is_swapped) {
      memcpy(&bits, element, sizeof bits);
      return bits;
    }
    for (std::size_t i = 0; i < sizeof bits; ++i) bits = static_cast<Bits>(bits << 8 | element[i]);
    return bits;
  }

  template <class Real, class Bits>
  static POISSON_HD Real from_bits(Bits bits) {
    Real value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }

  /// IEEE 754's binary16: a sign, 5 bits of exponent, and 10 of fraction.
  static POISSON_HD double half_precision(int bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction == 0 ? infinity : not_a_number)
                        : exponent == 0 ? std::ldexp(1.0 * fraction, -24)
                                        : std::ldexp(1024.0 + fraction, exponent - 25);
    return bits >> 15 != 0 ? -size : size;
  }
};

}  // namespace poisson3d
