#pragma once

#include "gausskit/regression/model.hpp"

namespace gausskit {

/// Which rows of a file the models do not hold yet. It has one dataset for each of them.
/// Throws where the file looks like an earlier one with a row changed, or where it cannot be told.
Indices new_rows(const std::vector<Model>& models, const std::vector<Dataset>& file);

}  // namespace gausskit
