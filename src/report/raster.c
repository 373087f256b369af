#include "report/raster.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    PENDING_BITS = 16,
    SMALL_AREA = 8
};

/* The pixels from `first` up to, but without, `end`. */
typedef struct {
    uint16_t first, end;
} span;

typedef struct {
    span x, y;
    raster_pixel value;
} patch;

static void absorb(raster_pixel *pixel, const raster_pixel *other)
{
    pixel->worst.lo = other->worst.lo > pixel->worst.lo ? other->worst.lo : pixel->worst.lo;
    pixel->worst.hi = other->worst.hi > pixel->worst.hi ? other->worst.hi : pixel->worst.hi;
    pixel->least = other->least < pixel->least ? other->least : pixel->least;
}

static void paint(raster *image, const patch *area)
{
    const raster_pixel value = area->value;
    for (size_t y = area->y.first; y < area->y.end; y++) {
        raster_pixel *row = &image->pixels[y * image->width];
        for (size_t x = area->x.first; x < area->x.end; x++) {
            absorb(&row[x], &value);
        }
    }
}

/* In a projection, many cells lie behind one another on the same pixels. They are merged in
 * `pending` and painted once. */
static void paint_later(raster *image, patch *pending, const patch *area)
{
    const uint64_t key = (uint64_t)area->x.first << 48 | (uint64_t)area->x.end << 32 |
                         (uint64_t)area->y.first << 16 | area->y.end;
    patch *slot = &pending[((key ^ (key >> 29)) * 0x9E3779B97F4A7C15U) >> (64 - PENDING_BITS)];
    if (memcmp(&slot->x, &area->x, sizeof(span)) == 0 &&
        memcmp(&slot->y, &area->y, sizeof(span)) == 0) {
        absorb(&slot->value, &area->value);
    } else {
        paint(image, slot);
        *slot = *area;
    }
}

/* Every pixel that the cell's inside touches along an axis; never none. */
static span span_of(const model *loop, const map_view *view, size_t axis, const interval *box,
                    size_t pixels)
{
    if (axis >= view->axis_count) {
        return (span){0, (uint16_t)pixels};
    }
    const size_t variable = view->axes[axis];
    const interval side = view_side(loop, variable, box[variable]);
    const double from = view_fraction(view->extent[variable], side.lo) * (double)pixels;
    const double to = view_fraction(view->extent[variable], side.hi) * (double)pixels;
    const size_t first = from < (double)pixels ? (size_t)from : pixels - 1;
    const size_t end = (size_t)to + ((double)(size_t)to < to);
    return (span){(uint16_t)first, (uint16_t)(end > first ? end : first + 1)};
}

static bool in_slice(const map_view *view, const interval *box, size_t sides)
{
    for (size_t i = 0; i < sides; i++) {
        /* Both comparisons are false for the NaN of a variable that is not sliced. */
        if (view->slice[i] < box[i].lo || view->slice[i] > box[i].hi) {
            return false;
        }
    }
    return true;
}

smalto_status raster_build(raster *image, size_t width, size_t height, const model *loop,
                           const cell_map *map, const map_view *view, smalto_error *error)
{
    if (width == 0 || height == 0 || width > RASTER_MOST_PIXELS || height > RASTER_MOST_PIXELS) {
        return FAIL_INPUT(error, "a map's sides take from 1 to %d pixels", RASTER_MOST_PIXELS);
    }
    const size_t count = width * height;
    raster_pixel *pixels = calloc(count, sizeof *pixels);
    patch *pending = calloc((size_t)1 << PENDING_BITS, sizeof *pending);
    if (pixels == NULL || pending == NULL) {
        free(pixels);
        free(pending);
        return FAIL_MEMORY(error);
    }
    *image = (raster){width, height, pixels};
    for (size_t i = 0; i < count; i++) {
        pixels[i].least = INFINITY;
    }
    for (size_t cell = 0; cell < map->count; cell++) {
        const interval *box = &map->boxes[cell * map->sides];
        if (!in_slice(view, box, map->sides)) {
            continue;
        }
        const patch area = {span_of(loop, view, 0, box, width),
                            span_of(loop, view, 1, box, height),
                            {map->bounds[cell], map->bounds[cell].lo}};
        if ((area.x.end - area.x.first) * (area.y.end - area.y.first) <= SMALL_AREA) {
            paint(image, &area);
        } else {
            paint_later(image, pending, &area);
        }
    }
    for (size_t i = 0; i < (size_t)1 << PENDING_BITS; i++) {
        paint(image, &pending[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (isinf(pixels[i].least)) {
            pixels[i] = (raster_pixel){{0, 1}, 0};
        }
    }
    free(pending);
    return SMALTO_OK;
}
