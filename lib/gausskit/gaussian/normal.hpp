#pragma once

/// The standard normal distribution in one dimension.
namespace gausskit {

double normal_pdf(double z);
double normal_cdf(double z);
/// log Φ(z) and φ(z) / (1 - Φ(z)), far into the tails too.
double log_normal_cdf(double z);
double normal_hazard(double z);

/// P(low < Z < high), accurate in both tails.
double normal_between(double low, double high);

/// The z with normal_cdf(z) = p, for 0 < p < 1.
double normal_quantile(double p);

}  // namespace gausskit
