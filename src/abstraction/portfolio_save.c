/* A portfolio in a saved run; docs/resume.md has the format. Members are found by their names, so
 * the table may gain rows and change its order. */
#include "abstraction/portfolio_members.h"
#include "abstraction/saving.h"

void portfolio_save(record_writer *writer, const portfolio *self)
{
    const portfolio_view *view = &self->view;
    for (size_t i = 0; i < view->loop->state_count; i++) {
        const model_variable *variable = &view->loop->variables[i];
        saving_put_interval(writer, (interval){variable->low.lo, variable->high.hi});
    }
    witness_save(writer, self->search);
    size_t saved = 0;
    for (size_t i = 0; i < view->count; i++) {
        saved += view->members[i].row->save != NULL;
    }
    record_put_count(writer, saved);
    for (size_t i = 0; i < view->count; i++) {
        const method *row = view->members[i].row;
        if (row->save != NULL) {
            record_put_text(writer, row->name);
            row->save(self->abstractions[i], writer);
        }
    }
}

/* The member that takes the cells saved under `name`. To keep them, `auto` takes on a method that
 * it would not have chosen. */
static smalto_status find_heir(size_t *index, portfolio *self, const char *name,
                               smalto_error *error)
{
    const method *named = self->options.method;
    const method *row = named != NULL && strcmp(name, named->name) == 0
                            ? named
                            : methods_find(&self->options, name);
    const char *reason = NULL;
    if (row == NULL || row->restore == NULL ||
        method_fit_of(row, self->view.loop, &reason) == METHOD_REFUSES) {
        return FAIL_INPUT(error,
                          "it has cells from the method %.20s, which this Smalto cannot continue; "
                          "use the one that made it, or start afresh without --resume",
                          name);
    }
    *index = portfolio_find(self, row);
    if (*index < self->view.count) {
        return SMALTO_OK;
    }
    if (named != NULL) {
        return FAIL_INPUT(
            error, "it has cells from the method %s, which would be lost; leave out --method",
            name);
    }
    return portfolio_add(self, row, error);
}

static smalto_status restore_members(portfolio *self, packet *record, saved_format format,
                                     smalto_error *error)
{
    bool restored[METHODS_MOST] = {false};
    for (uint64_t count = record_get_count(record, UINT32_MAX); count > 0 && !record->broken;
         count--) {
        const char *name = record_get_text(record);
        size_t index = 0;
        if (name != NULL) {
            TRY(find_heir(&index, self, name, error));
        }
        if (name == NULL || restored[index]) {
            record->broken = true;
            break;
        }
        restored[index] = true;
        self->borrowed[index] = true; /* The record does not say that it has not. */
        if (!self->view.members[index].row->restore(self->abstractions[index], record, format)) {
            return FAIL_MEMORY(error);
        }
    }
    return SMALTO_OK;
}

smalto_status portfolio_restore(portfolio *self, packet *record, saved_format format,
                                smalto_error *error)
{
    const model *loop = self->view.loop;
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
    TRY(restore_members(self, record, format, error));
    if (record->broken || record->read != record->size) {
        return FAIL_INPUT(error, "its cells do not fit the model; start afresh, without --resume");
    }
    portfolio_aim(self, self->options.aim, self->options.precision);
    return SMALTO_OK;
}
