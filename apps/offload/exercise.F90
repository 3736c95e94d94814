! What the exercises share: the size on the command line, a clock, and the verdict.
module exercise
  use omp_lib
  implicit none
  private
  public :: dp, size_argument, start_clock, elapsed, print_time, print_verdict
#include "memory.h"

  integer, parameter :: dp = kind(1d0)
  real(dp) :: started

contains

  integer function size_argument() result(n)
    character(32) :: text
    integer :: status

    call get_command_argument(1, text)
    read (text, *, iostat=status) n
    if (status /= 0) n = 0
    if (n < 2) error stop 'give the problem size, at least 2, as the only argument'
  end function

  ! The clock covers copies and kernels, but not the start of the device.
  subroutine start_clock()
    logical :: on_host

    !$omp target map(from: on_host)
    on_host = omp_is_initial_device()
    !$omp end target
    print '(2a)', 'Target regions run on the ', trim(merge('host  ', 'device', on_host))
    started = omp_get_wtime()
  end subroutine

  real(dp) function elapsed()
    elapsed = omp_get_wtime() - started
  end function

  subroutine print_time()
    real(dp) :: seconds

    seconds = elapsed()
    print '(a, es12.5)', 'Time of kernel:', seconds
  end subroutine

  subroutine print_verdict(right)
    logical, intent(in) :: right

    print '(2a)', 'Validation ', merge('passed', 'FAILED', right)
  end subroutine
end module
