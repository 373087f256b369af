/* Products with a matrix, in tiles that stay in registers. */
#ifndef SMALTO_POLICY_KERNEL_PRODUCTS_H
#define SMALTO_POLICY_KERNEL_PRODUCTS_H

#include "policy/kernel/vector.h"

enum {
    TILE_ROWS = 6,
    ROW_VECTORS = 8 /* The width of a tile of one row. */
};

/* The last three arguments are constants wherever this is inlined, so its inner loops unroll. */
INLINE void multiply_tile(const kernel_product *product, size_t row, size_t column, size_t rows,
                          size_t vectors, bool magnitudes)
{
    const size_t stride = product->stride;
    const double *in = product->in + row * stride;
    vector sums[TILE_ROWS][ROW_VECTORS];
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        const bool started = r == 0 && row == 0 && product->start != NULL;
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            sums[r][v] = started ? load(product->start + column + v * LANES) : splat(0.0);
        }
    }
    for (size_t k = 0; k < product->picked_count; k++) {
        const size_t j = product->picked[k];
        const double *weights =
            product->matrix + (j - product->matrix_first) * product->matrix_stride + column;
        UNROLLED
        for (size_t r = 0; r < rows; r++) {
            const vector factor = splat(in[r * stride + j]);
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                const vector weight = load(weights + v * LANES);
                sums[r][v] =
                    multiply_add(factor, magnitudes ? magnitude(weight) : weight, sums[r][v]);
            }
        }
    }
    double *out = product->out + row * stride + column;
    UNROLLED
    for (size_t r = 0; r < rows; r++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            store(out + r * stride + v * LANES, sums[r][v]);
        }
    }
}

INLINE void multiply_rows(const kernel_product *product, size_t row, size_t rows, bool magnitudes)
{
    size_t column = 0;
    size_t left = product->width / LANES;
    for (; rows == 1 && left >= ROW_VECTORS; left -= ROW_VECTORS) {
        multiply_tile(product, row, column, 1, ROW_VECTORS, magnitudes);
        column += (size_t)ROW_VECTORS * LANES;
    }
    for (; left >= TILE_VECTORS; left -= TILE_VECTORS) {
        multiply_tile(product, row, column, rows, TILE_VECTORS, magnitudes);
        column += (size_t)TILE_VECTORS * LANES;
    }
    /* Narrower vectors always divide a padded width into whole tiles. */
    if (TILE_VECTORS * LANES > NETWORK_BLOCK) {
        if (left == 3) {
            multiply_tile(product, row, column, rows, 3, magnitudes);
        } else if (left == 2) {
            multiply_tile(product, row, column, rows, 2, magnitudes);
        } else if (left == 1) {
            multiply_tile(product, row, column, rows, 1, magnitudes);
        }
    }
}

TARGET static void multiply(const kernel_product *product)
{
    size_t row = 0;
    for (; product->rows - row >= TILE_ROWS; row += TILE_ROWS) {
        multiply_rows(product, row, TILE_ROWS, false);
    }
    switch (product->rows - row) {
    case 1:
        multiply_rows(product, row, 1, false);
        break;
    case 2:
        multiply_rows(product, row, 2, false);
        break;
    case 3:
        multiply_rows(product, row, 3, false);
        break;
    case 4:
        multiply_rows(product, row, 4, false);
        break;
    case 5:
        multiply_rows(product, row, 5, false);
        break;
    default:
        break;
    }
}

TARGET static void multiply_magnitudes(const kernel_product *product)
{
    multiply_rows(product, 0, 1, true);
}

/* A row times a row, for products whose result would not fill a vector. */
INLINE double dot(const double *weights, const double *values, size_t count, bool magnitudes)
{
    vector sum = splat(0.0);
    for (size_t i = 0; i < count; i += LANES) {
        const vector weight = load(weights + i);
        sum = multiply_add(magnitudes ? magnitude(weight) : weight, load(values + i), sum);
    }
    return lane_sum(sum);
}

TARGET static size_t list_nonzero(uint32_t *list, const double *values, size_t first, size_t count)
{
    size_t listed = 0;
    for (size_t i = first; i < first + count; i += NETWORK_BLOCK) {
        listed += list_block(list + listed, values, i);
    }
    return listed;
}

#endif
