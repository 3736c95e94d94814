! Two scalars reduced by one loop, each with its own operator.
program reduction_scalars
  use exercise
  implicit none
#include "memory.h"
  real(dp), allocatable :: x(:)
  real(dp) :: total, largest
  integer :: i, n

  n = size_argument()
  allocate (x(n))
  do i = 1, n
    x(i) = i
  end do
  total = 0
  largest = 0

  call start_clock()
#ifdef UNIFIED
  !$omp target teams distribute parallel do reduction(+: total) reduction(max: largest)
#else
  !$omp target teams distribute parallel do reduction(+: total) reduction(max: largest) map(to: x)
#endif
  do i = 1, n
    total = total + x(i)
    largest = max(largest, x(i))
  end do
  call print_time()

  print '(2(a, es22.15))', 'Sum:', total, ', largest:', largest
  call print_verdict(abs(total/(0.5_dp*n*(n + 1.0_dp)) - 1) < 1e-8_dp .and. largest == n)
end program
