! A reduction into an array: a histogram. The bins do not start at zero, so the answer is wrong
! if their first values never reach the device.
program reduction
  use exercise
  implicit none
#include "memory.h"
  integer, parameter :: bin_count = 10, head_start = 7
  integer, allocatable :: bin_of(:)
  integer :: bins(bin_count), i, n

  n = size_argument()
  allocate (bin_of(n))
  do i = 1, n
    bin_of(i) = mod(i, bin_count) + 1
  end do
  bins = head_start

  call start_clock()
#ifdef UNIFIED
  !$omp target teams distribute parallel do reduction(+: bins)
#else
  !$omp target teams distribute parallel do reduction(+: bins) map(to: bin_of) map(tofrom: bins)
#endif
  do i = 1, n
    bins(bin_of(i)) = bins(bin_of(i)) + 1
  end do
  call print_time()

  print '(a, *(1x, i0))', 'Bins:', bins
  call print_verdict(all(bins == [(head_start + count(bin_of == i), i=1, bin_count)]))
end program
