#include "base/buffer.h"

#include <stdbool.h>

smalto_status buffer_open(text_buffer *buffer, smalto_error *error)
{
    *buffer = (text_buffer){0};
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    return buffer->stream != NULL ? SMALTO_OK : FAIL_MEMORY(error);
}

smalto_status buffer_close(text_buffer *buffer, smalto_status status, smalto_error *error)
{
    const bool lost = ferror(buffer->stream) != 0;
    if (fclose(buffer->stream) != 0 || lost || buffer->text == NULL) {
        return FAIL_MEMORY(error);
    }
    return status;
}
