#include "report/palette.h"

#include "base/array.h"

colour palette_verdict(verdict judged)
{
    static const colour colours[] = {
        [VERDICT_SAFE] = 0x6DB4E3, [VERDICT_UNSAFE] = 0xB8420F, [VERDICT_UNDECIDED] = 0xF7E9A8};
    return colours[judged];
}

colour palette_series(size_t index)
{
    /* Okabe and Ito's set. */
    static const colour colours[] = {0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7,
                                     0x56B4E9, 0xD55E00, 0x333333};
    return colours[index % COUNT_OF(colours)];
}

colour palette_ramp(double fraction)
{
    static const colour stops[] = {0xFAF7EE, 0xF8CF8A, 0xEE8B57, 0xC94568, 0x7A2374, 0x25124F};
    const size_t last = COUNT_OF(stops) - 1;
    const double place = (fraction > 0 ? (fraction < 1 ? fraction : 1) : 0) * (double)last;
    const size_t stop = place < (double)last ? (size_t)place : last - 1;
    const double blend = place - (double)stop;
    colour mixed = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double from = (stops[stop] >> shift) & 0xFF;
        const double to = (stops[stop + 1] >> shift) & 0xFF;
        mixed |= (colour)(from + blend * (to - from) + 0.5) << shift;
    }
    return mixed;
}
