/* A refinement in a saved run; docs/resume.md has the format. */
#include "abstraction/refinement.h"
#include "abstraction/saving.h"

void refine_save(record_writer *writer, const refinement *self)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->state_count; i++) {
        saving_put_interval(writer,
                            (interval){loop->variables[i].low.lo, loop->variables[i].high.hi});
    }
    witness_save(writer, self->search);
    record_put_count(writer, self->player_count);
    for (size_t i = 0; i < self->player_count; i++) {
        record_put_text(writer, self->players[i].way->name);
        self->players[i].way->save(self->players[i].abstraction, writer);
    }
}

static smalto_status restore_player(refinement *self, packet *record, saved_format format,
                                    unsigned *done, smalto_error *error)
{
    const char *name = record_get_text(record);
    for (size_t i = 0; name != NULL && i < self->player_count; i++) {
        const contestant *player = &self->players[i];
        if (strcmp(name, player->way->name) == 0 && (*done >> i & 1U) == 0) {
            *done |= 1U << i;
            return player->way->restore(player->abstraction, record, format) ? SMALTO_OK
                                                                             : FAIL_MEMORY(error);
        }
    }
    if (name == NULL) {
        record->broken = true;
        return SMALTO_OK;
    }
    return FAIL_INPUT(
        error, "it has cells from the method %.20s, which would be lost; leave out --method", name);
}

smalto_status refine_restore(refinement *self, packet *record, saved_format format,
                             smalto_error *error)
{
    const model *loop = self->loop;
    for (size_t i = 0; i < loop->state_count; i++) {
        const interval side = saving_get_interval(record);
        /* Cells without bounds fit a box whose ends differ in the last place. */
        if (format != SAVED_UNTRUSTED &&
            (side.lo != loop->variables[i].low.lo || side.hi != loop->variables[i].high.hi)) {
            return FAIL_INPUT(error, "its initial box is rounded otherwise than on this machine; "
                                     "resume it where it was made, or start afresh");
        }
    }
    witness_restore(self->search, record, format);
    unsigned done = 0;
    for (uint64_t count = record_get_count(record, 2); count > 0 && !record->broken; count--) {
        TRY(restore_player(self, record, format, &done, error));
    }
    if (record->broken || record->read != record->size) {
        return FAIL_INPUT(error, "its cells do not fit the model; start afresh, without --resume");
    }
    refine_aim(self, self->options.aim, self->options.precision);
    return SMALTO_OK;
}
