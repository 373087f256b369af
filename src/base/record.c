#include "base/record.h"

#include <math.h>
#include <string.h>

void record_begin(record_writer *writer, FILE *stream)
{
    writer->stream = stream;
    writer->used = 0;
    sha256_init(&writer->hash);
}

static void flush(record_writer *writer)
{
    sha256_update(&writer->hash, writer->used, writer->buffer);
    fwrite(writer->buffer, 1, writer->used, writer->stream);
    writer->used = 0;
}

static void put_byte(record_writer *writer, uint64_t byte)
{
    if (writer->used == sizeof writer->buffer) {
        flush(writer);
    }
    writer->buffer[writer->used++] = (uint8_t)byte;
}

void record_put_bytes(record_writer *writer, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        put_byte(writer, ((const uint8_t *)bytes)[i]);
    }
}

void record_put_count(record_writer *writer, uint64_t count)
{
    for (; count >= 0x80U; count >>= 7U) {
        put_byte(writer, count | 0x80U);
    }
    put_byte(writer, count);
}

void record_put_number(record_writer *writer, double number)
{
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        put_byte(writer, bits >> shift);
    }
}

void record_put_text(record_writer *writer, const char *text)
{
    const size_t size = text != NULL ? strlen(text) + 1 : 0;
    record_put_count(writer, size);
    record_put_bytes(writer, text, size);
}

void record_end(record_writer *writer)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    flush(writer);
    sha256_digest(&writer->hash, sizeof digest, digest);
    fwrite(digest, 1, sizeof digest, writer->stream);
}

bool record_unseal(packet *record)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    if (record->size < record->read + sizeof digest) {
        return false;
    }
    struct sha256_ctx hash;
    sha256_init(&hash);
    sha256_update(&hash, record->size - sizeof digest, record->bytes);
    sha256_digest(&hash, sizeof digest, digest);
    record->size -= sizeof digest;
    return memcmp(digest, record->bytes + record->size, sizeof digest) == 0;
}

uint64_t record_get_count(packet *record, uint64_t most)
{
    uint64_t count = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint8_t *byte = packet_view(record, 1);
        if (byte == NULL) {
            break;
        }
        count |= (uint64_t)(*byte & 0x7FU) << shift;
        if (*byte < 0x80U) {
            record->broken = count > most;
            return record->broken ? 0 : count;
        }
    }
    record->broken = true;
    return 0;
}

double record_get_number(packet *record)
{
    uint8_t bytes[8];
    PACKET_GET(bytes, record);
    uint64_t bits = 0;
    for (unsigned i = 0; i < 8; i++) {
        bits |= (uint64_t)bytes[i] << (8 * i);
    }
    double number = 0.0;
    memcpy(&number, &bits, sizeof number);
    record->broken = record->broken || isnan(number);
    return record->broken ? 0.0 : number;
}

const char *record_get_text(packet *record)
{
    return packet_view_text(record, (size_t)record_get_count(record, record->size));
}
