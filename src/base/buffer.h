/* Text that is written to memory before it goes anywhere. */
#ifndef SMALTO_BASE_BUFFER_H
#define SMALTO_BASE_BUFFER_H

#include <stdio.h>

#include "base/error.h"

/* It must stay where it is while it is open. */
typedef struct {
    FILE *stream;
    char *text; /* From malloc, and the caller's to free once the buffer is closed. */
    size_t size;
} text_buffer;

smalto_status buffer_open(text_buffer *buffer, smalto_error *error);

/* Closes the stream. Returns `status`, the outcome of the writing, unless memory ran out. */
smalto_status buffer_close(text_buffer *buffer, smalto_status status, smalto_error *error);

#endif
