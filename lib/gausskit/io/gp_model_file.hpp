#pragma once

#include "gausskit/io/json.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

/// The readable facts about a model's target, as both its file and the summary give them.
Json describe_target(const Model& model);

std::string format_gp_model(const Model& model);
Model read_gp_model(const std::string& path);

}  // namespace gausskit
