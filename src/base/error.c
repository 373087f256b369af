#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unicode/utf8.h>

/* A message that fills its buffer may end inside a UTF-8 sequence; drops that last character. */
static void trim_cut_character(char *message)
{
    const uint8_t *bytes = (const uint8_t *)message;
    int32_t length = (int32_t)strlen(message);
    if (length + 1 == SMALTO_MESSAGE_SIZE) {
        U8_TRUNCATE_IF_INCOMPLETE(bytes, 0, length);
        message[length] = '\0';
    }
}

void error_set(smalto_error *error, smalto_status status, const char *format, ...)
{
    if (error == NULL) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    trim_cut_character(error->message);
    error->status = status;
}

void error_prefix(smalto_error *error, const char *format, ...)
{
    if (error == NULL) {
        return;
    }
    const smalto_error cause = *error;
    char prefix[SMALTO_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_set(error, cause.status, "%s%s", prefix, cause.message);
}
