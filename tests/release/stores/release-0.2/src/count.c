#include <stdio.h>
#include <stdlib.h>

static long count(long to) {
    volatile long done = 0;
    while (done < to) done++;
    return done;
}

int main(void) {
    long millions;
    if (scanf("%ld", &millions) != 1) return 1;
    for (int part = 1; part <= 2; part++) printf("part %d: %ld\n", part, count(millions * 500000) / 1000000 * part);
    return 0;
}
