/* What becomes of the files that a folder holds when new results come. */
#include <math.h>
#include <string.h>

#include "api/folder/compare.h"
#include "api/folder/transaction.h"
#include "report/shield.h"

typedef enum {
    FATE_STAYS,
    FATE_MOVES,
    FATE_GOES
} fate;

typedef struct {
    const folder_request *request;
    const cell_tally *tally;
    const char *fingerprint;
    arena memory;
    transaction top;
    fate fates[PART_COUNT]; /* Of the parts that `top` holds. */
} saving;

/* A verification that a folder holds. */
typedef struct {
    const char *fingerprint;
    tightness reached;
    bool audited;
} saved_run;

const char *folder_archive(folder_part part)
{
    static const char *const names[PART_COUNT] = {
        [PART_VERIFY] = "earlier-verify",       [PART_EXPORT] = "earlier-export",
        [PART_TOLERANCE] = "earlier-tolerance", [PART_SHIELD] = "earlier-shield",
        [PART_TABLE] = "earlier-shield",        [PART_SIMULATE] = "earlier-simulate",
        [PART_UNSORTED] = "earlier-unsorted"};
    return names[part];
}

static smalto_status open_archive(transaction *archive, saving *job, folder_part part,
                                  smalto_error *error)
{
    *archive = (transaction){.inputs = job->request->inputs, .memory = &job->memory};
    TRY(folder_path(&archive->path, &job->memory, job->top.path, folder_archive(part), error));
    return transaction_refresh(archive, error);
}

static smalto_status read_run(saved_run *run, const transaction *folder, smalto_error *error)
{
    const manifest_entry *file = manifest_entry_named(&folder->held, "summary.json");
    const json_value *summary = NULL;
    run->fingerprint = "";
    if (file != NULL && file->part == PART_VERIFY) {
        run->fingerprint = file->fingerprint;
        TRY(document_read(&summary, folder->memory, folder->path, file->name, error));
    }
    run->reached = tightness_of_summary(summary);
    run->audited = json_find(summary, "audit") != NULL;
    return SMALTO_OK;
}

static bool beats_new_run(const saved_run *run, const saving *job)
{
    const cell_tally *tally = job->tally;
    return tally != NULL && fingerprint_is_same(run->fingerprint, job->fingerprint) &&
           is_tighter(run->reached,
                      (tightness){tally->worst, tally->mean, tally->volume[VERDICT_UNDECIDED],
                                  interval_middle(job->request->loop->threshold), NAN});
}

/* Of two runs that are each tighter in some respect, the costlier is the greater loss. */
static bool outranks(const saved_run *archived, const saved_run *top)
{
    return fingerprint_is_same(archived->fingerprint, top->fingerprint) &&
           (!is_tighter(top->reached, archived->reached) ||
            (is_tighter(archived->reached, top->reached) &&
             archived->reached.work >= top->reached.work));
}

static bool resumes_here(const folder_request *request)
{
    struct stat resumed;
    struct stat here;
    return request->resumed != NULL && stat(request->resumed, &resumed) == 0 &&
           stat(request->path, &here) == 0 && file_is_same(&resumed, &here);
}

static fate fate_of(const manifest_entry *file, const saving *job)
{
    const folder_part command = job->request->command;
    if (inputs_role(job->request->inputs, file->content) != NULL) {
        return FATE_STAYS;
    }
    if (file->part == PART_TABLE && command == PART_SHIELD) {
        /* A model may name it, so it is there until a new one is. */
        return manifest_entry_named(&job->top.coming, SHIELD_FILE) != NULL ? FATE_MOVES
                                                                           : FATE_STAYS;
    }
    if (file->part == command) {
        return file->hash == NULL || command == PART_SHIELD ? FATE_MOVES : FATE_GOES;
    }
    /* These share no name with any other part. */
    const bool fits_beside =
        file->part == PART_TABLE || file->part == PART_SIMULATE || command == PART_SIMULATE;
    return fits_beside && fingerprint_is_same(file->fingerprint, job->fingerprint) ? FATE_STAYS
                                                                                   : FATE_MOVES;
}

/* The files of a part share the gentlest of their fates. *tighter says whether the archive for
 * verify then holds a run that beats the new one. */
static smalto_status decide(tighter_kind *tighter, saving *job, smalto_error *error)
{
    TRY(transaction_refresh(&job->top, error));
    for (folder_part part = 0; part < PART_COUNT; part++) {
        job->fates[part] = FATE_GOES;
    }
    for (size_t i = 0; i < job->top.held.count; i++) {
        const manifest_entry *file = &job->top.held.files[i];
        const fate own = fate_of(file, job);
        job->fates[file->part] = own < job->fates[file->part] ? own : job->fates[file->part];
    }
    saved_run top;
    saved_run archived;
    transaction archive;
    TRY(read_run(&top, &job->top, error));
    smalto_status status = open_archive(&archive, job, PART_VERIFY, error);
    status = status == SMALTO_OK ? read_run(&archived, &archive, error) : status;
    transaction_free(&archive);
    TRY(status);
    fate *run = &job->fates[PART_VERIFY];
    if (*run == FATE_GOES && beats_new_run(&top, job) && !resumes_here(job->request)) {
        *run = FATE_MOVES;
    }
    if (*run == FATE_MOVES && outranks(&archived, &top) &&
        manifest_entry_named(&job->top.held, "summary.json")->hash != NULL) {
        *run = FATE_GOES;
    }
    const saved_run *kept = *run == FATE_MOVES ? &top : &archived;
    const tighter_kind kind = kept->audited ? TIGHTER_PROVED : TIGHTER_CLAIMED;
    *tighter = beats_new_run(kept, job) ? kind : TIGHTER_NONE;
    return SMALTO_OK;
}

static bool goes_to_archive(const manifest_entry *file, const saving *job, folder_part part)
{
    return job->fates[file->part] == FATE_MOVES &&
           strcmp(folder_archive(file->part), folder_archive(part)) == 0;
}

/* An archive holds one answer too. Only a shield and its analysis may come to it one by one. */
static bool is_outdated(const manifest_entry *file, const manifest *coming)
{
    bool outdated = false;
    for (size_t i = 0; i < coming->count; i++) {
        outdated |= coming->files[i].part == file->part ||
                    !fingerprint_is_same(coming->files[i].fingerprint, file->fingerprint);
    }
    return outdated;
}

static smalto_status fill_archive(transaction *archive, saving *job, folder_part part,
                                  smalto_error *error)
{
    TRY(open_archive(archive, job, part, error));
    TRY(transaction_begin(archive, error));
    for (size_t i = 0; i < job->top.held.count; i++) {
        const manifest_entry *file = &job->top.held.files[i];
        if (goes_to_archive(file, job, part)) {
            TRY(output_copy(archive->group, file->name, file->content, error));
            TRY(output_flush(archive->group, error));
            TRY(transaction_list(archive, output_count(archive->group) - 1, *file, error));
        }
    }
    for (size_t i = 0; i < archive->held.count; i++) {
        const manifest_entry *file = &archive->held.files[i];
        if (is_outdated(file, &archive->coming)) {
            TRY(transaction_remove(archive, file, error));
        }
    }
    return transaction_commit(archive, error);
}

static smalto_status list_new_files(saving *job, smalto_error *error)
{
    for (size_t i = 0; i < output_count(job->top.group); i++) {
        const char *name = file_name(output_paths_at(job->top.group, i).path);
        const bool table = strcmp(name, SHIELD_FILE) == 0 || strcmp(name, SHIELD_C_FILE) == 0;
        const manifest_entry file = {.part = table ? PART_TABLE : job->request->command,
                                     .fingerprint = job->fingerprint};
        TRY(transaction_list(&job->top, i, file, error));
    }
    return SMALTO_OK;
}

/* Nothing moves until the new files are on disk, and nothing goes until it is in its archive. */
static smalto_status save(folder_outcome *outcome, saving *job, const folder_content *content,
                          smalto_error *error)
{
    TRY(fingerprint_of_model(&job->fingerprint, job->request->loop, &job->memory, error));
    TRY(transaction_begin(&job->top, error));
    TRY(content->write(job->top.group, content->context, error));
    TRY(output_flush(job->top.group, error));
    TRY(list_new_files(job, error));
    transaction_lock(&job->top);
    tighter_kind tighter = TIGHTER_NONE;
    TRY(decide(&tighter, job, error));
    for (folder_part part = 0; part < PART_COUNT; part++) {
        const bool went_along = part == PART_TABLE && outcome->moved[PART_SHIELD];
        if (job->fates[part] == FATE_MOVES && !went_along) {
            transaction archive;
            const smalto_status status = fill_archive(&archive, job, part, error);
            transaction_free(&archive);
            TRY(status);
            outcome->moved[part] = true;
        }
    }
    for (size_t i = 0; i < job->top.held.count; i++) {
        const manifest_entry *file = &job->top.held.files[i];
        TRY(job->fates[file->part] != FATE_STAYS ? transaction_remove(&job->top, file, error)
                                                 : SMALTO_OK);
    }
    outcome->renamed = job->top.renamed;
    return transaction_commit(&job->top, error);
}

static void begin_saving(saving *job, const folder_request *request, const cell_tally *tally)
{
    *job =
        (saving){.request = request,
                 .tally = tally,
                 .top = {.path = request->path, .inputs = request->inputs, .memory = &job->memory}};
}

static smalto_status end_saving(saving *job, smalto_status status)
{
    transaction_free(&job->top);
    arena_free(&job->memory);
    return status;
}

smalto_status folder_save(folder_outcome *outcome, const folder_request *request,
                          const folder_content *content, smalto_error *error)
{
    saving job;
    begin_saving(&job, request, content->tally);
    folder_outcome found = {0};
    TRY(end_saving(&job, save(&found, &job, content, error)));
    if (outcome != NULL) {
        *outcome = found;
    }
    return SMALTO_OK;
}

smalto_status folder_keeps_tighter(tighter_kind *kept, const folder_request *request,
                                   const cell_tally *tally, smalto_error *error)
{
    saving job;
    begin_saving(&job, request, tally);
    const smalto_status status =
        fingerprint_of_model(&job.fingerprint, request->loop, &job.memory, error);
    return end_saving(&job, status == SMALTO_OK ? decide(kept, &job, error) : status);
}
