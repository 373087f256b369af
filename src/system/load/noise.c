/* The noises, each by the row of its law. */
#include <string.h>

#include "system/load/loader.h"

smalto_status noise_declare(loader *self)
{
    const json_value *noise = json_find(self->root, "noise");
    TRY(loader_expect(self, noise, JSON_OBJECT, "{\"gust\": {\"normal\": [0, 0.1]}}"));
    TRY(loader_limit(self, noise, LOAD_MAX_ITEMS));
    self->loop->noise_count = json_length(noise);
    return names_declare_keys(self, noise, NAME_NOISE);
}

key_list keys_of_noise(key_room *room)
{
    for (size_t i = 0; i < noise_law_count(); i++) {
        key_room_add(room, noise_law_at(i)->key);
        key_room_add(room, noise_law_at(i)->second_key);
    }
    return (key_list){"noise", room->keys};
}

static smalto_status refuse_laws(loader *self, const json_value *entry)
{
    key_room room = {0};
    for (size_t i = 0; i < noise_law_count(); i++) {
        key_room_add(&room, noise_law_at(i)->key);
    }
    listing others = {0};
    for (size_t i = 0; i + 1 < room.count; i++) {
        listing_add(&others, "\"%s\"", room.keys[i]);
    }
    return REFUSE(self, entry, "a noise has one law; give exactly one of %s and \"%s\"",
                  others.text, room.keys[room.count - 1]);
}

static smalto_status read_noise(model_noise *noise, loader *self, const json_value *entry)
{
    TRY(loader_listed_keys(self, entry, keys_of_noise(&(key_room){0}), "{\"normal\": [0, 0.1]}"));
    const noise_law *found = NULL;
    bool several = false;
    for (size_t i = 0; i < noise_law_count(); i++) {
        const noise_law *law = noise_law_at(i);
        const bool given = json_find(entry, law->key) != NULL;
        const json_value *second =
            law->second_key != NULL ? json_find(entry, law->second_key) : NULL;
        if (second != NULL && !given) {
            return REFUSE(self, second, "it goes with \"%s\"; add those, or remove it", law->key);
        }
        if (given && (law->second_key == NULL || second != NULL)) {
            found = found != NULL ? found : law;
            several |= strcmp(found->key, law->key) != 0;
        }
    }
    if (found == NULL || several) {
        return refuse_laws(self, entry);
    }
    *noise = (model_noise){.name = entry->key, .law = found};
    return found->read(noise, self, json_find(entry, found->key));
}

smalto_status noise_read(loader *self)
{
    model_noise *noise = NULL;
    KEEP(self, noise, self->loop->noise_count);
    self->loop->noises = noise;
    JSON_EACH (entry, json_find(self->root, "noise")) {
        TRY(read_noise(noise++, self, entry));
    }
    return SMALTO_OK;
}
