/* A compact binary file that reads the same on every machine and ends in the SHA-256 of the rest.
 * A count is unsigned LEB128, a number is a little-endian IEEE 754 double, and a text is its length
 * plus 1, its bytes and a 0; a length of 0 alone stands for no text. */
#ifndef SMALTO_BASE_RECORD_H
#define SMALTO_BASE_RECORD_H

#include <nettle/sha2.h>
#include <stdint.h>
#include <stdio.h>

#include "base/packet.h"

typedef struct {
    FILE *stream;
    struct sha256_ctx hash;
    size_t used;
    uint8_t buffer[4096];
} record_writer;

/* Write errors are the stream's. */
void record_begin(record_writer *writer, FILE *stream);
void record_put_bytes(record_writer *writer, const void *bytes, size_t size);
void record_put_count(record_writer *writer, uint64_t count);
void record_put_number(record_writer *writer, double number);
void record_put_text(record_writer *writer, const char *text);
void record_end(record_writer *writer);

/* Whether the packet ends in the hash of the rest. If so, the hash is taken off. */
bool record_unseal(packet *record);

/* Each breaks the packet, and gives 0 or NULL, if the value is missing, above `most`, or NaN. */
uint64_t record_get_count(packet *record, uint64_t most);
double record_get_number(packet *record);
const char *record_get_text(packet *record);

#endif
