/* Cells gathered into pixels, with no loss of soundness. */
#ifndef SMALTO_REPORT_RASTER_H
#define SMALTO_REPORT_RASTER_H

#include "report/view.h"

/* Of all the starts that a pixel covers, in every variable that is not sliced: */
typedef struct {
    interval worst; /* Bounds on the largest probability. */
    double least;   /* A lower bound on each of them. */
} raster_pixel;

/* Row 0 is at the low end of the second axis. */
typedef struct {
    size_t width, height;
    raster_pixel *pixels;
} raster;

enum {
    RASTER_MOST_PIXELS = 4096 /* Along one side. */
};

/* Takes time in proportion to the number of cells. The caller frees `pixels`. */
smalto_status raster_build(raster *image, size_t width, size_t height, const model *loop,
                           const cell_map *map, const map_view *view, smalto_error *error);

#endif
