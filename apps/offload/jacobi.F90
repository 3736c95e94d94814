! Jacobi iterations for Laplace's equation on the unit square, with half a sine wave along each edge.
! The problem, the norm and the operation count are those of AMD's exercise, so the two can be compared.
program jacobi
  use exercise
  implicit none
#include "memory.h"
  integer, parameter :: iterations = 1000, flops_per_point = 17
  real(dp), parameter :: pi = acos(-1.0_dp)
  real(dp), allocatable :: u(:, :), residual(:, :)
  real(dp) :: h, norm, seconds
  integer :: i, iteration, n

  n = size_argument()
  h = 1.0_dp/(n + 1)
  allocate (u(0:n + 1, 0:n + 1), residual(n, n), source=0.0_dp)
  do i = 1, n
    u(i, [0, n + 1]) = sin(pi*i*h)
    u([0, n + 1], i) = sin(pi*i*h)
  end do

  call start_clock()
#ifndef UNIFIED
  !$omp target data map(tofrom: u) map(alloc: residual)
#endif
  do iteration = 1, iterations
    call find_residual(n, h, u, residual)
    call relax(n, h, residual, u)
    norm = grid_norm(n, h, residual)
  end do
#ifndef UNIFIED
  !$omp end target data
#endif
  seconds = elapsed()

  print '(a, i0, a, es12.5)', 'Stopped after ', iterations, ' iterations with residue:', norm
  print '(a, es12.5, a)', 'Effective Flops:', real(n, dp)**2*flops_per_point*iterations/seconds/1e9_dp, ' GFlops'
  call print_verdict(abs(norm - exact_norm(iterations - 1)) < 1e-9_dp*exact_norm(0))

contains

  subroutine find_residual(n, h, u, residual)
    integer, value :: n
    real(dp), value :: h
    real(dp), intent(in) :: u(0:n + 1, 0:n + 1)
    real(dp), intent(out) :: residual(n, n)
    integer :: i, j

    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      do i = 1, n
        residual(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4*u(i, j))*(1/h**2)
      end do
    end do
  end subroutine

  subroutine relax(n, h, residual, u)
    integer, value :: n
    real(dp), value :: h
    real(dp), intent(in) :: residual(n, n)
    real(dp), intent(inout) :: u(0:n + 1, 0:n + 1)
    integer :: i, j

    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      do i = 1, n
        u(i, j) = u(i, j) + residual(i, j)*(h**2/4)
      end do
    end do
  end subroutine

  real(dp) function grid_norm(n, h, field)
    integer, value :: n
    real(dp), value :: h
    real(dp), intent(in) :: field(n, n)
    real(dp) :: squares
    integer :: i, j

    squares = 0
    !$omp target teams distribute parallel do collapse(2) reduction(+: squares)
    do j = 1, n
      do i = 1, n
        squares = squares + field(i, j)**2
      end do
    end do
    grid_norm = h*sqrt(squares)/real(n, dp)**2
  end function

  ! The norm after some steps, without iterating. The first residual holds only the sine modes (1, q) and
  ! (q, 1) for odd q, and a step multiplies each by (cos(pi h) + cos(q pi h))/2.
  real(dp) function exact_norm(steps)
    integer, intent(in) :: steps
    real(dp) :: amplitude, squares
    integer :: q

    squares = 0
    do q = 1, n, 2
      amplitude = 2*sin(q*pi*h)/h**2*((cos(pi*h) + cos(q*pi*h))/2)**steps
      ! Two modes of this amplitude, or for q = 1 a single mode of twice it.
      squares = squares + merge(4, 2, q == 1)*amplitude**2
    end do
    exact_norm = h*sqrt(squares)/real(n, dp)**2
  end function
end program
