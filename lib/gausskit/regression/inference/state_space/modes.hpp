#pragma once

#include "gausskit/gaussian/kalman.hpp"
#include "gausskit/regression/kernels/kernel.hpp"

namespace gausskit {

/// The kernel, of one input, as a sum of modes. Matérn and constant terms are exact; periodic terms are
/// cut off where their harmonics sum to under 1e-9 of the variance, and rbf factors are within 1e-3 of it.
/// Empty if that takes too many; throws, naming the term, if the kernel has no such form.
std::vector<Mode> kernel_modes(const Kernel& kernel);

bool has_exact_modes(const Kernel& kernel);

}  // namespace gausskit
