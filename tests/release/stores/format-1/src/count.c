#include <stdio.h>
#include <stdlib.h>

static long count(long to) {
    volatile long done = 0;
    while (done < to) done++;
    return done;
}

int main(int argc, char **argv) {
    long millions = atol(argv[1]);
    printf("counted: %ld\n", count(millions * 1000000) / 1000000);
    return 0;
}
