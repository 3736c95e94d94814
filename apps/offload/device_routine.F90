! A kernel that calls a function from another file.
program device_routine
  use exercise
  use polynomial
  implicit none
#include "memory.h"
  real(dp), allocatable :: x(:), expected(:)
  integer :: i, n

  n = size_argument()
  allocate (x(n))
  do i = 1, n
    x(i) = mod(i, 1000)
  end do
  expected = (x + 1)**2

  call start_clock()
#ifdef UNIFIED
  !$omp target teams distribute parallel do
#else
  !$omp target teams distribute parallel do map(tofrom: x)
#endif
  do i = 1, n
    x(i) = quadratic(x(i))
  end do
  call print_time()

  call print_verdict(all(x == expected))
end program
