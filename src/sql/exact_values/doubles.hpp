#pragma once

#include <cmath>

namespace lakeferry::sql {

// Whether several integers become this double.
inline bool MayBeRounded(double value) {
  constexpr double kLeastInexact = 0x1p53;
  return std::abs(value) >= kLeastInexact;
}

}  // namespace lakeferry::sql
