/* The heat equation on the unit square, with the edge held at zero. Each rank owns a band of rows. */
#ifndef HEAT_H
#define HEAT_H

#include <stddef.h>

typedef struct {
    int size;         /* interior points along each side of the whole grid */
    int first, rows;  /* this rank's band: rows first + 1 to first + rows of the whole grid */
    int above, below; /* neighbouring ranks, or MPI_PROC_NULL at the edge */
    long steps;       /* taken so far */
    double *now, *next;
} Field;

/* Row 0 and row rows + 1 are halos; column 0 and column size + 1 are the edge. */
static inline double *row(const Field *field, double *values, int index)
{
    return values + (size_t)index * (field->size + 2);
}

Field field_create(int size);
void field_free(Field *field);
void exchange_halos(Field *field);
void apply_stencil(Field *field);
double relative_error(const Field *field);
void write_png(const Field *field, const char *name);

void *allocate(size_t count, size_t bytes);
void fail(const char *message);

#ifdef USE_PAPI
#include <papi.h>
#define REGION(name, ...) do { PAPI_hl_region_begin(name); __VA_ARGS__; PAPI_hl_region_end(name); } while (0)
#else
#define REGION(name, ...) do { __VA_ARGS__; } while (0)
#endif

#endif
