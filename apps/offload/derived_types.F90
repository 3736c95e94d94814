! Arrays inside a derived type. Mapping the variable copies its descriptors, not what they point to,
! so without unified memory each component has to be mapped as well.
program derived_types
  use exercise
  implicit none
#include "memory.h"
  type :: particles
    real(dp) :: time_step
    real(dp), pointer :: position(:), velocity(:)
  end type
  type(particles) :: swarm
  integer :: i, n

  n = size_argument()
  swarm%time_step = 0.5_dp
  allocate (swarm%position(n), source=7.0_dp)
  allocate (swarm%velocity(n), source=6.0_dp)

  call start_clock()
#ifndef UNIFIED
  !$omp target enter data map(to: swarm)
  !$omp target enter data map(to: swarm%position, swarm%velocity)
#endif
  !$omp target teams distribute parallel do
  do i = 1, n
    swarm%position(i) = swarm%position(i) + swarm%time_step*swarm%velocity(i)
  end do
#ifndef UNIFIED
  !$omp target exit data map(from: swarm%position) map(release: swarm%velocity)
  !$omp target exit data map(release: swarm)
#endif
  call print_time()

  call print_verdict(all(swarm%position == 10))
end program
