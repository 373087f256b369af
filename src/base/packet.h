/* Bytes that are written and read in order, such as a message for another process. */
#ifndef SMALTO_BASE_PACKET_H
#define SMALTO_BASE_PACKET_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed one is empty. Once memory runs out or a read passes the end, `broken` is set, writes do
 * nothing and reads give zeros, so it need only be tested at the end. */
typedef struct {
    unsigned char *bytes; /* From malloc. */
    size_t size, capacity;
    size_t read;
    bool broken;
} packet;

/* Makes room for `size` more bytes at once, which spares a long message its copying. */
void packet_reserve(packet *message, size_t size);

void packet_put(packet *message, const void *bytes, size_t size);
void packet_get(void *bytes, packet *message, size_t size);
/* The next bytes in place, without any alignment; NULL if there are fewer. */
const void *packet_view(packet *message, size_t size);

#define PACKET_PUT(message, value) packet_put(message, &(value), sizeof(value))
#define PACKET_GET(value, message) packet_get(&(value), message, sizeof(value))

/* The text may be NULL. One that is read lasts as long as the packet. */
void packet_put_text(packet *message, const char *text);
const char *packet_get_text(packet *message);

/* The next `size` bytes as a text that they end; NULL if `size` is 0. */
const char *packet_view_text(packet *message, size_t size);

/* Leaves it empty. */
void packet_free(packet *message);

#endif
