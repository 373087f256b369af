#include "base/invariant.h"

#include <float.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "smalto/version.h"

static atomic_uint_fast64_t breaches;
static _Thread_local uint_fast64_t excused; /* Those before this thread's call began. */

/* The first breach since any call began, as later ones mostly follow from it. */
static struct {
    atomic_flag busy;
    bool recent;
    smalto_error error;
} first = {.busy = ATOMIC_FLAG_INIT};

static void lock(void)
{
    while (atomic_flag_test_and_set(&first.busy)) {
    }
}

static void unlock(void)
{
    atomic_flag_clear(&first.busy);
}

static void record(smalto_status status, const char *message)
{
    lock();
    if (!first.recent) {
        error_set(&first.error, status, "%s", message);
        first.recent = true;
    }
    breaches++;
    unlock();
}

void invariant_breach(const char *format, ...)
{
    char cause[SMALTO_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    smalto_error error;
    error_set(&error, SMALTO_ERR_INTERNAL,
              "Smalto contradicted itself, so it gives no result: %s. This is a bug in Smalto "
              "%s. Please report it with this message, the command, the files that it read and "
              "the kind of processor",
              cause, SMALTO_VERSION);
    record(error.status, error.message);
}

static const char BAD_ROUNDING[] =
    "the bounds would not hold: a thread that computes them does not round to nearest, or flushes "
    "subnormal numbers, as linking with -ffast-math makes it; call fesetenv(FE_DFL_ENV) first, in "
    "OpenMP's threads too";

static bool rounds_as_assumed(void)
{
    const volatile double tiny = DBL_MIN;
    const volatile double subnormal = tiny / 4;
    return 1 + tiny == 1 && 1 - tiny == 1 && subnormal * 4 == tiny;
}

void invariant_check_rounding(void)
{
    if (!rounds_as_assumed()) {
        record(SMALTO_ERR_INPUT, BAD_ROUNDING);
    }
}

smalto_status invariant_begin(smalto_error *error)
{
    lock();
    excused = breaches;
    first.recent = false;
    unlock();
    return rounds_as_assumed() ? SMALTO_OK : FAIL_INPUT(error, "%s", BAD_ROUNDING);
}

smalto_status invariant_status(smalto_error *error)
{
    if (breaches == excused) {
        return SMALTO_OK;
    }
    lock();
    const smalto_status status = first.error.status;
    error_set(error, status, "%s", first.error.message);
    unlock();
    return status;
}

void invariant_pack(packet *message)
{
    smalto_error error;
    const smalto_status status = invariant_status(&error);
    PACKET_PUT(message, status);
    packet_put_text(message, status != SMALTO_OK ? error.message : NULL);
}

void invariant_unpack(packet *message)
{
    smalto_status status = SMALTO_OK;
    PACKET_GET(status, message);
    const char *text = packet_get_text(message);
    if (status != SMALTO_OK && text != NULL) {
        record(status, text);
    }
}
