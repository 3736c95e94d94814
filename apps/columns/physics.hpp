// A small cloud scheme for one cell of an atmospheric column. It has the shape of the schemes in weather
// models (pointwise processes, and precipitation that ties each level to the one above), not their skill.
// Limits are written with fmin and fmax, so a rounding difference never flips a result.
#pragma once

#include <cmath>

#include "backend.hpp"

constexpr int levels = 137;

enum Input { temperature, vapour, liquid, ice, pressure, mass, input_count };
enum Output { heating, moistening, liquid_change, ice_change, rain_flux, snow_flux, output_count };

// What the processes hand on to one another within a time step.
template <class Real> struct Air {
  Real temperature, vapour, liquid, ice, saturation, new_rain, new_snow;
};

// What leaves a level downwards in one time step, in kg/m2.
template <class Real> struct Precipitation {
  Real rain, snow;
};

namespace physics {

using std::exp;
using std::fmax;
using std::fmin;

constexpr double time_step = 600;        // s
constexpr double melting_point = 273.15; // K
constexpr double vaporisation = 2490;    // latent heat over the heat capacity of air, K
constexpr double fusion = 332;           // likewise
constexpr double clausius = 5420;        // latent heat over the gas constant of vapour, K

template <class Real> ANYWHERE Real fraction(Real x) { return fmin(fmax(x, Real(0)), Real(1)); }

// Specific humidity at saturation, from the Clausius-Clapeyron relation.
template <class Real> ANYWHERE Real saturation(Real kelvin, Real pascal) {
  return Real(0.622 * 611.2) * exp(Real(clausius / melting_point) - Real(clausius) / kelvin) / pascal;
}

// Vapour above saturation condenses; below it, cloud water evaporates.
template <class Real> ANYWHERE Air<Real> condense(const Real (&in)[input_count]) {
  const Real t = in[temperature], limit = saturation(t, in[pressure]);
  const Real excess = (in[vapour] - limit) * t * t / (t * t + Real(vaporisation * clausius) * limit);
  const Real condensed = fmax(excess, -in[liquid]);
  return {t + Real(vaporisation) * condensed, in[vapour] - condensed, in[liquid] + condensed, in[ice], limit, 0, 0};
}

// Cold cloud water freezes, thick cloud rains, and ice turns into snow.
template <class Real> ANYWHERE Air<Real> convert(Air<Real> air) {
  const Real frozen = air.liquid * fraction((Real(melting_point) - air.temperature) * Real(1.0 / 38));
  air.temperature += Real(fusion) * frozen;
  air.liquid -= frozen;
  air.ice += frozen;

  const Real thickness = air.liquid * Real(1 / 3e-4);
  air.new_rain = Real(1e-4 * time_step) * air.liquid * (1 - exp(-thickness * thickness));
  air.new_snow = Real(2e-4 * time_step) * air.ice;
  air.liquid -= air.new_rain;
  air.ice -= air.new_snow;
  return air;
}

// Precipitation from above melts and evaporates in this level, and takes along what formed here.
template <class Real> ANYWHERE Air<Real> fall(Air<Real> air, Real kg_per_m2, Precipitation<Real> &falling) {
  const Real melted = falling.snow * fraction((air.temperature - Real(melting_point)) * Real(0.2));
  const Real evaporated = falling.rain * Real(0.1) * fraction(1 - air.vapour / air.saturation);
  const Real per_kg = 1 / kg_per_m2;
  air.temperature -= (Real(fusion) * melted + Real(vaporisation) * evaporated) * per_kg;
  air.vapour += evaporated * per_kg;
  falling.rain += melted - evaporated + air.new_rain * kg_per_m2;
  falling.snow += air.new_snow * kg_per_m2 - melted;
  return air;
}

template <class Real>
ANYWHERE void tendencies(const Real (&in)[input_count], const Air<Real> &air, Precipitation<Real> falling,
                         Real (&out)[output_count]) {
  const Real per_second = Real(1 / time_step);
  out[heating] = (air.temperature - in[temperature]) * per_second;
  out[moistening] = (air.vapour - in[vapour]) * per_second;
  out[liquid_change] = (air.liquid - in[liquid]) * per_second;
  out[ice_change] = (air.ice - in[ice]) * per_second;
  out[rain_flux] = falling.rain * per_second;
  out[snow_flux] = falling.snow * per_second;
}

} // namespace physics
