# The toolchain `gnu` of the machine `local`. GCC is not pinned: MPICH's Fortran modules fit only the newest.
channels: [conda-forge]
dependencies:
  - mpich
  - gcc
  - gxx
  - gfortran
  - libpng
  - zlib # CMake does not find libpng without it
  - papi
