#pragma once

#include "gausskit/regression/learning/learner.hpp"

namespace gausskit {

/// The named term over the numeric columns, times `category` over the others.
KernelExpression default_term(std::string_view name, const Columns& columns);

/// The default kernel: the Matérn that the data prefer, plus a rougher one, and an offset for each level,
/// where they support those. Labels tell so little that a classifier's lengths part only where that pays.
Candidate choose_matern(Learner& learner, bool classifies);

/// `best` plus a rough term that starts short and takes over part of the noise, if that pays.
Candidate add_detail(Learner& learner, const Candidate& best);

}  // namespace gausskit
