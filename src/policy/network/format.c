#include "policy/network/format.h"

#include <math.h>

const float_format FORMAT_FLOAT16 = {"float16", 0x1p-11, 0x1p-14, 0x1.ffcp15};
const float_format FORMAT_BFLOAT16 = {"bfloat16", 0x1p-8, 0x1p-126, 0x1.fep127};
const float_format FORMAT_FLOAT32 = {"float32", 0x1p-24, 0x1p-126, 0x1.fffffep127};
/* Its range is understated, so that sums of these limits are normal doubles themselves. */
const float_format FORMAT_FLOAT64 = {"float64", 0x1p-53, 0x1p-800, 0x1p800};

bool format_holds(const float_format *format, double value)
{
    int exponent = 0;
    const double digits = frexp(value, &exponent) / format->unit;
    return value == 0.0 || isinf(value) ||
           (digits == floor(digits) && fabs(value) >= format->tiny &&
            fabs(value) <= format->largest);
}

bool format_includes(const float_format *format, const float_format *narrow)
{
    return format->unit <= narrow->unit && format->largest >= narrow->largest;
}
