#include "system/identity.h"

#include <string.h>

#include "system/load.h"
#include "system/shield.h"

bool identity_of_files(char hash[SHA256_TEXT_SIZE], const model *loop)
{
    packet hashes = {0};
    packet_put(&hashes, "files", 5);
    for (size_t i = 0; i < loop->controller.network_count; i++) {
        packet_put(&hashes, policy_hash(loop->controller.networks[i]), SHA256_TEXT_SIZE - 1);
    }
    if (loop->shield != NULL) {
        packet_put(&hashes, "shield", 6);
        packet_put(&hashes, loop->shield->hash, SHA256_TEXT_SIZE - 1);
    }
    const bool whole = !hashes.broken;
    file_hash(hash, hashes.bytes, hashes.size);
    packet_free(&hashes);
    return whole;
}

static void put_texts(packet *message, const char *const *texts, size_t count)
{
    PACKET_PUT(message, count);
    for (size_t i = 0; i < count; i++) {
        packet_put_text(message, texts[i]);
    }
}

void identity_pack(packet *message, const model *loop)
{
    const model_overrides *used = model_overrides_used(loop);
    char files[SHA256_TEXT_SIZE];
    message->broken = !identity_of_files(files, loop) || message->broken;
    const char *const texts[] = {loop->path,        loop->hash,      files,
                                 used->horizon,     used->threshold, used->network,
                                 used->network_dir, used->shield};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        packet_put_text(message, texts[i]);
    }
    put_texts(message, used->set, used->set_count);
    put_texts(message, used->initial, used->initial_count);
    PACKET_PUT(message, used->range_count);
    for (size_t i = 0; i < used->range_count; i++) {
        packet_put_text(message, used->ranges[i].name);
        PACKET_PUT(message, used->ranges[i].range);
    }
}

static const char *const *get_texts(size_t *count, packet *message, arena *pool)
{
    packet_get(count, message, sizeof *count);
    const char **texts = arena_array(pool, *count, sizeof(const char *));
    message->broken = message->broken || texts == NULL;
    for (size_t i = 0; texts != NULL && i < *count; i++) {
        texts[i] = packet_get_text(message);
    }
    return texts;
}

static void get_overrides(model_overrides *overrides, packet *message, arena *pool)
{
    overrides->horizon = packet_get_text(message);
    overrides->threshold = packet_get_text(message);
    overrides->network = packet_get_text(message);
    overrides->network_dir = packet_get_text(message);
    overrides->shield = packet_get_text(message);
    overrides->set = get_texts(&overrides->set_count, message, pool);
    overrides->initial = get_texts(&overrides->initial_count, message, pool);
    PACKET_GET(overrides->range_count, message);
    model_range *ranges = arena_array(pool, overrides->range_count, sizeof *ranges);
    message->broken = message->broken || ranges == NULL;
    for (size_t i = 0; ranges != NULL && i < overrides->range_count; i++) {
        ranges[i].name = packet_get_text(message);
        PACKET_GET(ranges[i].range, message);
    }
    overrides->ranges = ranges;
}

smalto_status identity_load(model **loaded, packet *message, smalto_error *error)
{
    const char *path = packet_get_text(message);
    const char *hash = packet_get_text(message);
    const char *files = packet_get_text(message);
    arena pool = {0};
    model_overrides overrides = {0};
    get_overrides(&overrides, message, &pool);
    *loaded = NULL;
    const bool whole = !message->broken && path != NULL && hash != NULL && files != NULL;
    const smalto_status status =
        whole ? model_load(loaded, path, &overrides, error) : FAIL_MEMORY(error);
    arena_free(&pool);
    if (!whole || status != SMALTO_OK) {
        return status;
    }
    char here[SHA256_TEXT_SIZE];
    if (identity_of_files(here, *loaded) && strcmp(here, files) == 0 &&
        strcmp((*loaded)->hash, hash) == 0) {
        return SMALTO_OK;
    }
    model_free(*loaded);
    *loaded = NULL;
    return FAIL_INPUT(error,
                      "%s, or a file that it names, is not the same here as for rank 0; give "
                      "every rank the same files",
                      path);
}
