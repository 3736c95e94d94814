/* Equal work on every thread. */
#include "work.h"

int main(void)
{
#pragma omp parallel
    work(UNITS);
}
