! Compiled on its own, so that only `declare target` gives the function a device version.
module polynomial
  implicit none
#include "memory.h"

contains

  pure function quadratic(x) result(y)
    !$omp declare target
    double precision, intent(in) :: x
    double precision :: y

    y = (x + 2)*x + 1
  end function
end module
