#pragma once

#include "gausskit/regression/model.hpp"

namespace gausskit {

/// For each row, the row that it is a copy of, or itself. Copies pass for measurements without noise.
/// But a coarse target repeats by chance, so rows with the same inputs count as copies only as far
/// as all their targets repeat alike: (3, 3) is one measurement, (3, 3, 4, 4) two, and (3, 3, 4) three.
/// A target with a dozen values at most, which scatters at the same inputs, has no copies at all.
Indices original_rows(const Dataset& data);

/// The rows that are their own original.
Indices distinct_rows(const Indices& originals);

/// Throws if two rows have the same inputs and different targets.
void require_interpolable(const Dataset& data);

}  // namespace gausskit
