! Two kernels in a row. A data region keeps their arrays on the device in between.
program vecadd
  use exercise
  implicit none
#include "memory.h"
  real(dp), allocatable :: a(:), b(:), c(:)
  integer :: i, n

  n = size_argument()
  allocate (a(n), b(n), c(n), source=0.0_dp)

  call start_clock()
#ifndef UNIFIED
  !$omp target data map(alloc: a, b) map(from: c)
#endif
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = sin(real(i, dp))**2
    b(i) = cos(real(i, dp))**2
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    c(i) = a(i) + b(i)
  end do
#ifndef UNIFIED
  !$omp end target data
#endif
  call print_time()

  print '(a, f10.6)', 'Final result:', sum(c)/n
  call print_verdict(all(abs(c - 1) < 1e-12_dp))
end program
