// Three ways to arrange the same arithmetic, named after their counterparts in ECMWF's CLOUDSC:
//
//   scc        one pass over the column for each process; temporaries are local arrays
//   hoist      the same passes; temporaries are arrays that the driver allocates
//   k-caching  one pass in all; only the precipitation is carried from level to level, in registers
#pragma once

#include "physics.hpp"

using real = REAL;

constexpr int temporary_count = sizeof(Air<real>) / sizeof(real);

// Every field is stored as [block][level][lane], so neighbouring lanes read neighbouring addresses.
struct Grid {
  int columns, block_size;
  real *in[input_count], *out[output_count], *temporary[temporary_count];

  ANYWHERE int blocks() const { return (columns + block_size - 1) / block_size; }
  ANYWHERE size_t cells() const { return at(blocks(), 0, 0); }
  ANYWHERE size_t at(int block, int level, int lane) const {
    return (size_t(block) * levels + level) * block_size + lane;
  }
  ANYWHERE size_t at(Lanes lanes, int level, int i) const { return at(lanes.block, level, lanes.first + i); }
};

IN_KERNEL void read_inputs(const Grid &grid, size_t cell, real (&in)[input_count]) {
  for (int field = 0; field < input_count; ++field)
    in[field] = grid.in[field][cell];
}

// The last process, and the results of a cell.
IN_KERNEL void finish_cell(const Grid &grid, size_t cell, const real (&in)[input_count], Air<real> air,
                           Precipitation<real> &falling) {
  real out[output_count];
  air = physics::fall(air, in[mass], falling);
  physics::tendencies(in, air, falling, out);
  for (int field = 0; field < output_count; ++field)
    grid.out[field][cell] = out[field];
}

struct LocalTemporaries {
  Air<real> air[levels][backend::max_lanes];

  IN_KERNEL Air<real> load(const Grid &, Lanes, int level, int i) const { return air[level][i]; }
  IN_KERNEL void store(const Grid &, Lanes, int level, int i, Air<real> value) { air[level][i] = value; }
};

struct HoistedTemporaries {
  IN_KERNEL Air<real> load(const Grid &grid, Lanes lanes, int level, int i) const {
    const size_t cell = grid.at(lanes, level, i);
    const auto &t = grid.temporary;
    return {t[0][cell], t[1][cell], t[2][cell], t[3][cell], t[4][cell], t[5][cell], t[6][cell]};
  }
  IN_KERNEL void store(const Grid &grid, Lanes lanes, int level, int i, Air<real> air) {
    const real values[temporary_count] = {air.temperature, air.vapour,   air.liquid,  air.ice,
                                          air.saturation,  air.new_rain, air.new_snow};
    for (int field = 0; field < temporary_count; ++field)
      grid.temporary[field][grid.at(lanes, level, i)] = values[field];
  }
};

template <class Temporaries> IN_KERNEL void pass_by_pass(const Grid &grid, Lanes lanes) {
  Temporaries air;
  Precipitation<real> falling[backend::max_lanes] = {};
  real in[input_count];

  for (int level = 0; level < levels; ++level)
    for (int i = 0; i < lanes.count; ++i) {
      read_inputs(grid, grid.at(lanes, level, i), in);
      air.store(grid, lanes, level, i, physics::condense(in));
    }
  for (int level = 0; level < levels; ++level)
    for (int i = 0; i < lanes.count; ++i)
      air.store(grid, lanes, level, i, physics::convert(air.load(grid, lanes, level, i)));
  for (int level = 0; level < levels; ++level)
    for (int i = 0; i < lanes.count; ++i) {
      const size_t cell = grid.at(lanes, level, i);
      read_inputs(grid, cell, in);
      finish_cell(grid, cell, in, air.load(grid, lanes, level, i), falling[i]);
    }
}

IN_KERNEL void in_one_pass(const Grid &grid, Lanes lanes) {
  Precipitation<real> falling[backend::max_lanes] = {};
  real in[input_count], below[backend::max_lanes][input_count];

  for (int i = 0; i < lanes.count; ++i)
    read_inputs(grid, grid.at(lanes, 0, i), below[i]);
  for (int level = 0; level < levels; ++level)
    for (int i = 0; i < lanes.count; ++i) {
      for (int field = 0; field < input_count; ++field)
        in[field] = below[i][field];
      // Ask for the next level now, so that it arrives while this one is computed.
      if (level + 1 < levels)
        read_inputs(grid, grid.at(lanes, level + 1, i), below[i]);
      finish_cell(grid, grid.at(lanes, level, i), in, physics::convert(physics::condense(in)), falling[i]);
    }
}

KERNEL(columns_scc, pass_by_pass<LocalTemporaries>)
KERNEL(columns_hoist, pass_by_pass<HoistedTemporaries>)
KERNEL(columns_k_caching, in_one_pass)
