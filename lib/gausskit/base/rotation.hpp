#pragma once

#include <Eigen/Geometry>

#include "gausskit/base/types.hpp"

namespace gausskit {

using Eigen::Matrix3d;
using Eigen::Quaterniond;
using Eigen::Vector3d;

/// The rotation about `turn` by its length.
inline Quaterniond rotation_exp(const Vector3d& turn) {
  const double half = 0.5 * turn.norm();
  const Vector3d axis = turn * (half < 1e-9 ? 0.5 : 0.5 * std::sin(half) / half);
  return {std::cos(half), axis.x(), axis.y(), axis.z()};
}

/// The inverse of rotation_exp. It tells q from -q, so it turns by up to 2π.
inline Vector3d rotation_log(const Quaterniond& q) {
  const double sine = q.vec().norm();
  return q.vec() * (sine < 1e-12 ? 2 : 2 * std::atan2(sine, q.w()) / sine);
}

/// q or -q, whichever lies nearer to `other`.
inline Quaterniond with_sign_of(const Quaterniond& q, const Quaterniond& other) {
  return q.dot(other) < 0 ? Quaterniond(-q.coeffs()) : q;
}

/// The shortest turn, about the world's axes, that takes `from` to `to`.
inline Vector3d turn_between(const Quaterniond& from, const Quaterniond& to) {
  return rotation_log(with_sign_of(to, from) * from.conjugate());
}

}  // namespace gausskit
