// The input, and the answer from a serial loop in double precision that knows nothing of blocks.
#pragma once

#include <vector>

#include "physics.hpp"

// Column c of the grid is profile c % profile_count. A prime, so that a column in the wrong lane shows.
constexpr int profile_count = 1009;

struct Profile {
  double in[levels][input_count], out[levels][output_count];
};

// An atmosphere from polar to tropical, with moist layers at heights that differ between profiles.
inline void make_input(int number, Profile &profile) {
  const double surface_kelvin = 280 + 22 * std::sin(0.7 * number);
  const double surface_pascal = 99000 + 3000 * std::cos(1.3 * number);
  for (int level = 0; level < levels; ++level) {
    const double depth = 0.1 + 0.9 * (level + 0.5) / levels; // from the top: pressure over surface pressure
    const double humidity = 0.8 + 0.25 * std::sin(9 * depth + 2.1 * number);
    const double cloud = 2e-3 * std::fmax(humidity - 0.85, 0.0) * depth;
    double(&in)[input_count] = profile.in[level];
    in[temperature] = std::fmax(surface_kelvin * std::pow(depth, 0.19), 215.0);
    in[pressure] = surface_pascal * depth;
    in[mass] = 0.9 * surface_pascal / levels / 9.81;
    in[vapour] = humidity * physics::saturation(in[temperature], in[pressure]);
    in[liquid] = cloud * depth;
    in[ice] = cloud * (1 - depth);
  }
}

inline std::vector<Profile> reference_profiles() {
  std::vector<Profile> profiles(profile_count);
  for (int number = 0; number < profile_count; ++number) {
    Profile &profile = profiles[number];
    make_input(number, profile);
    Precipitation<double> falling{};
    for (int level = 0; level < levels; ++level) {
      const auto &in = profile.in[level];
      const auto air = physics::fall(physics::convert(physics::condense(in)), in[mass], falling);
      physics::tendencies(in, air, falling, profile.out[level]);
    }
  }
  return profiles;
}
