#pragma once

#include <string_view>

#include "gausskit/base/types.hpp"

namespace gausskit {

/// Throws unless `bytes` fit in the memory that this process may use.
void require_memory(double bytes, std::string_view job, std::string_view advice);

/// Uninitialised, and on huge pages where the system has them: faulting in a covariance matrix
/// 4 KB at a time costs as much as factorising it.
Matrix large_matrix(Index rows, Index columns);

}  // namespace gausskit
