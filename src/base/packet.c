#include "base/packet.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

void packet_reserve(packet *message, size_t size)
{
    message->broken =
        message->broken || !ARRAY_RESERVE(message->bytes, message->capacity, message->size + size);
}

void packet_put(packet *message, const void *bytes, size_t size)
{
    packet_reserve(message, size);
    if (!message->broken && size > 0) {
        memcpy(message->bytes + message->size, bytes, size);
        message->size += size;
    }
}

const void *packet_view(packet *message, size_t size)
{
    message->broken = message->broken || size > message->size - message->read;
    if (message->broken || message->bytes == NULL) {
        return NULL;
    }
    message->read += size;
    return message->bytes + message->read - size;
}

void packet_get(void *bytes, packet *message, size_t size)
{
    const void *source = packet_view(message, size);
    if (source != NULL) {
        memcpy(bytes, source, size);
    } else {
        memset(bytes, 0, size);
    }
}

void packet_put_text(packet *message, const char *text)
{
    const uint64_t size = text != NULL ? strlen(text) + 1 : 0;
    PACKET_PUT(message, size);
    if (text != NULL) {
        packet_put(message, text, size);
    }
}

const char *packet_get_text(packet *message)
{
    uint64_t size = 0;
    PACKET_GET(size, message);
    return packet_view_text(message, size);
}

const char *packet_view_text(packet *message, size_t size)
{
    const char *text = size > 0 ? packet_view(message, size) : NULL;
    message->broken = message->broken || (text != NULL && text[size - 1] != '\0');
    return message->broken ? NULL : text;
}

void packet_free(packet *message)
{
    free(message->bytes);
    *message = (packet){0};
}
