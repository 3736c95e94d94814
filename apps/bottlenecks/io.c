/* A checkpoint after every step, and not after every hundredth. */
#include "work.h"
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char state[16 << 20];
    int file = open("checkpoint", O_WRONLY | O_CREAT, 0666), interval = is_mended(argc, argv) ? 100 : 1;
    memset(state, 1, sizeof state);
    for (int step = 0; step < UNITS; step++) {
        work(1);
        if (step % interval == 0 && pwrite(file, state, sizeof state, 0) != sizeof state)
            return 1;
    }
    return unlink("checkpoint");
}
