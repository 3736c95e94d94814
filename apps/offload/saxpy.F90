! y = a x + y: one loop, one array that is read and one that is updated.
program saxpy
  use exercise
  implicit none
#include "memory.h"
  real, parameter :: a = 2
  real, allocatable :: x(:), y(:)
  integer :: i, n

  n = size_argument()
  allocate (x(n), source=1.0)
  allocate (y(n), source=2.0)

  call start_clock()
#ifdef UNIFIED
  !$omp target teams distribute parallel do
#else
  !$omp target teams distribute parallel do map(to: x) map(tofrom: y)
#endif
  do i = 1, n
    y(i) = a*x(i) + y(i)
  end do
  call print_time()

  print '(a, f10.6)', 'y(1)', y(1), 'y(n)', y(n)
  call print_verdict(all(y == 4))
end program
