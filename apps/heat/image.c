/* A picture of the field. Rank 0 compresses it alone, which is the kind of serial work a profile should find. */
#include "heat.h"

#include <math.h>
#include <mpi.h>
#include <png.h>
#include <stdlib.h>

static const double HOTTEST = 1.3; /* the peak of the initial state */

static png_byte *colour_band(const Field *field)
{
    png_byte *band = allocate((size_t)field->rows * field->size, 3), *pixel = band;
    for (int i = 1; i <= field->rows; i++)
        for (int j = 1; j <= field->size; j++)
            for (int channel = 0; channel < 3; channel++) /* black through red and yellow to white */
                *pixel++ = (png_byte)(255 * fmin(1, fmax(0, 3 * row(field, field->now, i)[j] / HOTTEST - channel)));
    return band;
}

void write_png(const Field *field, const char *name)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int *rows = allocate(ranks, sizeof *rows), *firsts = allocate(ranks, sizeof *firsts);
    MPI_Gather(&field->rows, 1, MPI_INT, rows, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Gather(&field->first, 1, MPI_INT, firsts, 1, MPI_INT, 0, MPI_COMM_WORLD);

    MPI_Datatype line;
    MPI_Type_contiguous(3 * field->size, MPI_BYTE, &line);
    MPI_Type_commit(&line);
    png_byte *band = colour_band(field);
    png_byte *whole = rank == 0 ? allocate((size_t)field->size * field->size, 3) : NULL;
    MPI_Gatherv(band, field->rows, line, whole, rows, firsts, line, 0, MPI_COMM_WORLD);
    MPI_Type_free(&line);

    png_image image = {.version = PNG_IMAGE_VERSION, .format = PNG_FORMAT_RGB};
    image.width = image.height = field->size;
    if (rank == 0 && !png_image_write_to_file(&image, name, 0, whole, 0, NULL))
        fail(image.message);

    free(whole);
    free(band);
    free(firsts);
    free(rows);
}
