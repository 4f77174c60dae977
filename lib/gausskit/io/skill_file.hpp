#pragma once

#include "gausskit/imitation/skill.hpp"

namespace gausskit {

std::string format_skill(const Skill& skill);
Skill read_skill(const std::string& path);

}  // namespace gausskit
