#pragma once

#include "gausskit/regression/kernels/kernel.hpp"

namespace gausskit {

/// A sum of products in plain words, as in "a trend plus a cycle of 1.00 year that drifts slowly".
std::string describe_kernel(const Kernel& kernel, const Columns& columns, const ColumnScales& scales);

}  // namespace gausskit
