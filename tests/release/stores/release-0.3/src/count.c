#include <stdio.h>
#include <stdlib.h>

static long count(long to) {
    volatile long done = 0;
    while (done < to) done++;
    return done;
}

int main(int argc, char **argv) {
    long hundreds = argc > 1 ? atol(argv[1]) : 1;
    for (int part = 1; part <= 2; part++)
        printf("part %d: %ld million\n", part, count(hundreds * 100000000) / 1000000 * part);
    return 0;
}
