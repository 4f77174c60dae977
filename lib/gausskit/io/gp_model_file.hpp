#pragma once

#include "gausskit/io/json.hpp"
#include "gausskit/regression/model.hpp"

namespace gausskit {

/// The readable facts about a model's target, as both its file and the summary give them.
Json describe_target(const Model& model);

/// One model per target, all with the same rows and inputs.
std::string format_gp_models(const std::vector<Model>& models);
/// Those for the `wanted` targets, or all.
std::vector<Model> read_gp_models(const std::string& path, const Names& wanted = {});

}  // namespace gausskit
