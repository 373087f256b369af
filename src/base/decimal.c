#include "base/decimal.h"

#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 double_limb;

enum {
    MOST_FIVES = 27, /* The largest power of five that fits a limb. */
    MOST_LIMBS = 18, /* Holds 2^64 * 5^343, with room to spare. */
    MANTISSA_BITS = 53,
    LEAST_EXPONENT = -1074
};

static const uint64_t FIVES[MOST_FIVES + 1] = {1U,
                                               5U,
                                               25U,
                                               125U,
                                               625U,
                                               3125U,
                                               15625U,
                                               78125U,
                                               390625U,
                                               1953125U,
                                               9765625U,
                                               48828125U,
                                               244140625U,
                                               1220703125U,
                                               6103515625U,
                                               30517578125U,
                                               152587890625U,
                                               762939453125U,
                                               3814697265625U,
                                               19073486328125U,
                                               95367431640625U,
                                               476837158203125U,
                                               2384185791015625U,
                                               11920928955078125U,
                                               59604644775390625U,
                                               298023223876953125U,
                                               1490116119384765625U,
                                               7450580596923828125U};

/* A whole number, least significant limb first, and whether anything was cut from it. */
typedef struct {
    uint64_t limbs[MOST_LIMBS];
    int count;
    bool cut;
} big;

static inline void multiply(big *number, uint64_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < number->count; i++) {
        const double_limb product = (double_limb)number->limbs[i] * factor + carry;
        number->limbs[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry != 0) {
        number->limbs[number->count++] = carry;
    }
}

static inline void divide(big *number, uint64_t divisor)
{
    uint64_t rest = 0;
    if (number->count > 1 && number->limbs[number->count - 1] < divisor) {
        rest = number->limbs[--number->count];
    }
    for (int i = number->count - 1; i >= 0; i--) {
        const uint64_t limb = number->limbs[i];
        number->limbs[i] = (uint64_t)(((double_limb)rest << 64 | limb) / divisor);
        rest = limb - number->limbs[i] * divisor;
    }
    number->cut |= rest != 0;
}

/* The 64 bits from bit `first` up. */
static inline uint64_t bits_from(big *number, int first)
{
    const int limb = first / 64;
    const int offset = first % 64;
    for (int i = 0; i < limb && i < number->count; i++) {
        number->cut |= number->limbs[i] != 0;
    }
    if (limb >= number->count) {
        return 0;
    }
    const uint64_t low = number->limbs[limb];
    const uint64_t high = limb + 1 < number->count ? number->limbs[limb + 1] : 0;
    number->cut |= (low & ((UINT64_C(1) << offset) - 1)) != 0;
    return (uint64_t)(((double_limb)high << 64 | low) >> offset);
}

/* The whole part of x * 2^twos * 10^tens, which must fit; *cut says whether there was more. */
static uint64_t scale(bool *cut, uint64_t x, int twos, int tens)
{
    big number;
    number.limbs[0] = x;
    number.count = 1;
    number.cut = false;
    const int shift = twos + tens;
    for (int left = tens; left > 0; left -= MOST_FIVES) {
        multiply(&number, FIVES[left < MOST_FIVES ? left : MOST_FIVES]);
    }
    for (int left = shift; left > 0; left -= 63) {
        multiply(&number, UINT64_C(1) << (left < 63 ? left : 63));
    }
    for (int left = -tens; left > 0; left -= MOST_FIVES) {
        divide(&number, FIVES[left < MOST_FIVES ? left : MOST_FIVES]);
    }
    const uint64_t whole = shift < 0 ? bits_from(&number, -shift) : number.limbs[0];
    *cut = number.cut;
    return whole;
}

static int bit_length(uint64_t x)
{
    return 64 - __builtin_clzll(x);
}

static int floor_log2_of_ten_to(int n)
{
    return (n * 217706) >> 16;
}

static int floor_log10_of_two_to(int n)
{
    return (n * 315653) >> 20;
}

/* mantissa * 2^exponent, where the mantissa has all 53 bits unless the exponent is the least. */
static double assemble(uint64_t mantissa, int exponent)
{
    const uint64_t infinity = UINT64_C(0x7FF) << 52;
    const uint64_t sum = ((uint64_t)(exponent - LEAST_EXPONENT) << 52) + mantissa;
    const uint64_t bits = sum < infinity ? sum : infinity;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t take_apart(int *exponent, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int field = (int)(bits >> 52);
    const uint64_t hidden = UINT64_C(1) << 52;
    *exponent = LEAST_EXPONENT + (field > 0 ? field - 1 : 0);
    return (bits & (hidden - 1)) | (field > 0 ? hidden : 0);
}

static double round_to_double(bool *exact, decimal number)
{
    *exact = number.digits == 0;
    if (number.digits == 0 || number.exponent < -343) {
        return 0;
    }
    if (number.exponent > 308) {
        return INFINITY;
    }
    const int twos = 60 - bit_length(number.digits) - floor_log2_of_ten_to(number.exponent);
    bool cut = false;
    const uint64_t whole = scale(&cut, number.digits, twos, number.exponent);
    int dropped = bit_length(whole) - MANTISSA_BITS;
    if (dropped - twos < LEAST_EXPONENT) {
        dropped = LEAST_EXPONENT + twos;
    }
    if (dropped > 63) {
        return 0;
    }
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    const uint64_t rest = whole & (2 * half - 1);
    const uint64_t kept = whole >> dropped;
    const bool up = rest + (cut | (kept & 1)) > half;
    const double value = assemble(kept + up, dropped - twos);
    *exact = rest == 0 && !cut && isfinite(value);
    return value;
}

double decimal_to_double(bool *exact, decimal number)
{
    const int places = -number.exponent;
    if (number.digits >> MANTISSA_BITS == 0 && places >= 0 && places <= 22) {
        /* Both operands are exact, so the division is the only rounding. */
        if (exact != NULL) {
            *exact = places == 0 || (number.digits % 5 == 0 && number.digits % FIVES[places] == 0);
        }
        const double power = (double)(int64_t)FIVES[places] * (double)(1 << places);
        return (double)(int64_t)number.digits / power;
    }
    bool unused = false;
    return round_to_double(exact != NULL ? exact : &unused, number);
}

decimal decimal_shortest(double value)
{
    int twos = 0;
    const uint64_t mantissa = take_apart(&twos, value);
    const bool narrow_below = mantissa == UINT64_C(1) << 52 && twos > LEAST_EXPONENT;
    const bool ends_read_back = mantissa % 2 == 0;
    /* In this unit, neighbouring doubles are from 10 to 100 apart. */
    int exponent = floor_log10_of_two_to(twos) - 1;

    bool cut = false;
    uint64_t least = scale(&cut, 4 * mantissa - (narrow_below ? 1 : 2), twos - 2, -exponent);
    least += cut || !ends_read_back;
    uint64_t most = scale(&cut, 4 * mantissa + 2, twos - 2, -exponent);
    most -= !cut && !ends_read_back;
    const uint64_t doubled = scale(&cut, mantissa, twos + 1, -exponent);

    uint64_t unit = 1;
    while ((least + 9999) / 10000 <= most / 10000) {
        least = (least + 9999) / 10000;
        most /= 10000;
        unit *= 10000;
        exponent += 4;
    }
    while ((least + 9) / 10 <= most / 10) {
        least = (least + 9) / 10;
        most /= 10;
        unit *= 10;
        exponent++;
    }
    uint64_t nearest = doubled / (2 * unit);
    nearest += doubled % (2 * unit) + (cut | (nearest & 1)) > unit;
    return (decimal){nearest < least ? least : nearest > most ? most : nearest, exponent};
}

decimal decimal_round(double value, int digits, bool up)
{
    int twos = 0;
    const uint64_t mantissa = take_apart(&twos, value);
    int exponent = floor_log10_of_two_to(twos + bit_length(mantissa) - 1) + 1 - digits;
    bool cut = false;
    uint64_t whole = scale(&cut, mantissa, twos, -exponent);
    if (whole >= FIVES[digits] << digits) {
        cut |= whole % 10 != 0;
        whole /= 10;
        exponent++;
    }
    return (decimal){whole + (up && cut), exponent};
}
