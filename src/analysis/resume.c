#include "analysis/resume.h"

#include <stdlib.h>
#include <string.h>

#include "system/identity.h"
#include "system/load.h"

static const char MAGIC[] = "smalto run\n";

/* The options that change the question, as they would be typed. The threshold changes no bound. */
static char *question_of(const model *loop)
{
    const model_overrides *used = model_overrides_used(loop);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL) {
        return NULL;
    }
    if (used->horizon != NULL) {
        fprintf(stream, " --horizon '%s'", used->horizon);
    }
    for (size_t i = 0; i < used->set_count; i++) {
        fprintf(stream, " --set '%s'", used->set[i]);
    }
    for (size_t i = 0; i < used->initial_count; i++) {
        fprintf(stream, " --initial '%s'", used->initial[i]);
    }
    if (fclose(stream) != 0) {
        free(text);
        return NULL;
    }
    return text;
}

smalto_status resume_write(FILE *stream, const model *loop, const portfolio *session,
                           smalto_error *error)
{
    char files[SHA256_TEXT_SIZE];
    char *question = identity_of_files(files, loop) ? question_of(loop) : NULL;
    if (question == NULL) {
        return FAIL_MEMORY(error);
    }
    record_writer writer;
    record_begin(&writer, stream);
    record_put_bytes(&writer, MAGIC, strlen(MAGIC));
    record_put_count(&writer, SAVED_LATEST);
    record_put_text(&writer, loop->hash);
    record_put_text(&writer, files);
    record_put_text(&writer, question);
    portfolio_save(&writer, session);
    record_end(&writer);
    free(question);
    return SMALTO_OK;
}

static bool is_next(packet *record, const char *expected)
{
    const char *text = record_get_text(record);
    return text != NULL && strcmp(text, expected) == 0;
}

static smalto_status check_question(packet *record, const model *loop, smalto_error *error)
{
    char files[SHA256_TEXT_SIZE];
    if (!identity_of_files(files, loop)) {
        return FAIL_MEMORY(error);
    }
    if (!is_next(record, loop->hash)) {
        return FAIL_INPUT(error, "the model file has changed since this run; restore it, or start "
                                 "afresh without --resume");
    }
    if (!is_next(record, files)) {
        return FAIL_INPUT(error, "a network or a shield of the model has changed since this run; "
                                 "restore it, or start afresh without --resume");
    }
    const char *saved = record_get_text(record);
    char *asked = question_of(loop);
    if (asked == NULL) {
        return FAIL_MEMORY(error);
    }
    const bool same = saved != NULL && strcmp(saved, asked) == 0;
    free(asked);
    if (!same) {
        return FAIL_INPUT(
            error, "this run answers another question; it was made with%s, so give the same again",
            saved != NULL && saved[0] != '\0' ? saved : " no --horizon, --set or --initial");
    }
    return SMALTO_OK;
}

static smalto_status restore(bool *proved_again, portfolio *session, const model *loop,
                             packet *record, smalto_error *error)
{
    const void *magic = packet_view(record, strlen(MAGIC));
    if (magic == NULL || memcmp(magic, MAGIC, strlen(MAGIC)) != 0) {
        return FAIL_INPUT(error, "this is not a saved run; name a folder that verify --out wrote");
    }
    const uint64_t format = record_get_count(record, UINT32_MAX);
    if (format > SAVED_LATEST) {
        return FAIL_INPUT(error,
                          "it has format %u, and this Smalto reads up to %d; use a later one",
                          (unsigned)format, SAVED_LATEST);
    }
    if (!record_unseal(record)) {
        return FAIL_INPUT(error,
                          "it is damaged or incomplete, as its checksum shows; copy it again, "
                          "or start afresh without --resume");
    }
    TRY(check_question(record, loop, error));
    *proved_again = format < SAVED_LATEST;
    return portfolio_restore(session, record, *proved_again ? SAVED_UNTRUSTED : SAVED_LATEST,
                             error);
}

smalto_status resume_read(bool *proved_again, portfolio *session, const model *loop,
                          const char *folder, smalto_error *error)
{
    char *path = file_within(folder, RESUME_FILE);
    if (path == NULL) {
        return FAIL_MEMORY(error);
    }
    file_content content = {0};
    smalto_status status = file_read(&content, path, SIZE_MAX / 4, error);
    if (status == SMALTO_OK) {
        packet record = {.bytes = (unsigned char *)content.bytes, .size = content.size};
        status = restore(proved_again, session, loop, &record, error);
        packet_free(&record);
        if (status != SMALTO_OK) {
            error_prefix(error, "%s: ", path);
        }
    } else {
        error_prefix(error, "--resume needs a folder that verify --out wrote: ");
    }
    free(path);
    return status;
}
