#include "report/plain.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

void plain_print(FILE *stream, const char *format, ...)
{
    char brief[1024];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    char *whole = length >= (int)sizeof brief ? malloc((size_t)length + 1) : NULL;
    if (whole != NULL) {
        va_start(arguments, format);
        vsnprintf(whole, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    char *text = whole != NULL ? whole : brief;
    const size_t before = strspn(format, "\n");
    size_t after = 0;
    for (size_t end = strlen(format); end > before && format[end - 1] == '\n'; end--) {
        after++;
    }
    text[strlen(text) - after] = '\0';
    fwrite(format, 1, before, stream);
    utf8_write_plain(stream, text + before);
    fputs(format + strlen(format) - after, stream);
    free(whole);
}
