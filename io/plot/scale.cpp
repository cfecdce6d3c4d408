#include "io/plot/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "solver/core/portability.hpp"

namespace poisson3d::io {
namespace {

struct Range {
  double lo = infinity, hi = -infinity, least_size = infinity;

  explicit Range(std::span<const double> values) {
    for (const double value : values) {
      if (!(std::fabs(value) < 1e300)) continue;
      lo = std::min(lo, value);
      hi = std::max(hi, value);
      if (value != 0) least_size = std::min(least_size, std::fabs(value));
    }
    if (lo > hi) lo = hi = 0;
  }
  double size() const { return std::max(-lo, hi); }
};

/// "1e-5" rather than "1e-05".
std::string label_of(double value, int digits) {
  std::string text = fmt::format("{:.{}g}", value + 0.0, digits);
  const std::size_t exponent = text.find('e');
  return exponent == std::string::npos
             ? text
             : text.substr(0, exponent + 1) + std::to_string(std::stoi(text.substr(exponent + 1)));
}

}  // namespace

Scale Scale::covering(std::span<const double> values, bool logarithmic) {
  const Range range(values);
  return between(range.lo, range.hi, range.least_size, logarithmic);
}

Scale Scale::for_colours(std::span<const double> values, bool logarithmic) {
  const Range range(values);
  const double noise = 1e-6 * range.size();
  const bool both = range.lo < -noise && range.hi > noise;
  const double least = std::max(range.least_size, noise);
  if (both) return between(-range.size(), range.size(), least, logarithmic);
  return range.hi > noise ? between(std::max(range.lo, 0.0), range.hi, least, logarithmic)
                          : between(range.lo, std::min(range.hi, 0.0), least, logarithmic);
}

Scale Scale::over(double lo, double hi, bool logarithmic) {
  const bool reaches_zero = lo <= 0 && hi >= 0;
  return between(lo, hi, reaches_zero ? 1e-6 * std::max(-lo, hi) : 0, logarithmic);
}

Scale Scale::between(double lo, double hi, double least_size, bool logarithmic) {
  Scale scale;
  const double size = std::max(-lo, hi);
  if (logarithmic && size > 1e-290 && lo < 0 && hi > 0) {
    scale.kind_ = Kind::symmetric;
    scale.knee_ = std::pow(10, std::floor(std::log10(std::max(least_size, 1e-4 * size))));
  } else if (logarithmic && size > 1e-290) {
    scale.kind_ = Kind::logarithmic;
    scale.sign_ = hi > 0 ? 1 : -1;
    (hi > 0 ? lo : hi) = scale.sign_ * std::max(least_size, std::min(std::fabs(lo), std::fabs(hi)));
  }
  scale.lo_ = scale.warp(lo);
  scale.hi_ = scale.warp(hi);
  // A constant gets a range around it, and so does what differs from one by rounding alone.
  const double reach = scale.kind_ == Kind::linear && size > 1e-290 ? size : 1;
  if (scale.hi_ - scale.lo_ <= 1e-11 * reach) {
    scale.lo_ -= reach / 2;
    scale.hi_ += reach / 2;
  }
  return scale;
}

Scale Scale::padded(double part) const {
  Scale wider = *this;
  wider.lo_ -= part * (hi_ - lo_);
  wider.hi_ += part * (hi_ - lo_);
  return wider;
}

double Scale::warp(double value) const {
  if (kind_ == Kind::symmetric) return std::asinh(value / knee_);
  return kind_ == Kind::logarithmic ? sign_ * std::log10(std::max(sign_ * value, 1e-300)) : value;
}

bool Scale::shows(double value) const {
  return std::fabs(value) < 1e300 && (kind_ != Kind::logarithmic || sign_ * value > 0);
}
double Scale::position(double value) const { return (warp(value) - lo_) / (hi_ - lo_); }

double Scale::value_at(double position) const {
  const double warped = std::lerp(lo_, hi_, position);
  if (kind_ == Kind::symmetric) return knee_ * std::sinh(warped);
  return kind_ == Kind::logarithmic ? sign_ * std::pow(10, sign_ * warped) : warped;
}

std::vector<Scale::Tick> Scale::linear_ticks(int count) const {
  const double lo = value_at(0);
  const double hi = value_at(1);
  const double rough = (hi - lo) / std::max(count, 1);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough < 1.5 * decade   ? 1
                                : rough < 3.5 * decade ? 2
                                : rough < 7.5 * decade ? 5
                                                       : 10);
  const double first = std::ceil(lo / step - 1e-9);
  const int digits = std::clamp(2 + static_cast<int>(std::log10(std::max(-lo, hi) / step)), 5, 15);
  std::vector<Tick> ticks;
  for (int i = 0; i <= 2 * count + 2 && (first + i) * step <= hi + 1e-9 * step; ++i) {
    ticks.push_back({(first + i) * step, label_of((first + i) * step, digits)});
  }
  return ticks;
}

std::vector<Scale::Tick> Scale::ticks(int count) const {
  if (kind_ == Kind::linear) return linear_ticks(count);
  const double far = std::min(std::max(std::fabs(value_at(0)), std::fabs(value_at(1))), 1e305);
  const double near =
      kind_ == Kind::symmetric
          ? 9 * knee_
          : std::max(std::min(std::fabs(value_at(0)), std::fabs(value_at(1))), 1e-305);
  const double decades = std::log10(far) - std::log10(near);
  const int stride = std::max(
      static_cast<int>(std::ceil(decades * (kind_ == Kind::symmetric ? 2 : 1) / (count + 1))), 1);
  std::vector<Tick> ticks;
  const auto add = [&](double value) {
    if (shows(value) && position(value) > -1e-9 && position(value) < 1 + 1e-9)
      ticks.push_back({value, label_of(value, 4)});
  };
  add(0);
  for (auto power = static_cast<int>(std::floor(std::log10(near))); power <= std::log10(far) + 1e-9;
       ++power) {
    for (const double multiple : {1, 2, 5}) {
      const double value = multiple * std::pow(10, power);
      if (power % stride != 0 || (multiple > 1 && decades > 2) || value < near * (1 - 1e-9))
        continue;
      add(value);
      add(-value);
    }
  }
  return ticks.size() < 2 ? linear_ticks(count) : ticks;
}

}  // namespace poisson3d::io
