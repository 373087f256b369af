/* What becomes of the files that a folder holds when new results come. */
#include <math.h>
#include <string.h>

#include "api/folder/question.h"
#include "api/folder/site.h"
#include "report/shield.h"

typedef enum {
    FATE_STAYS,
    FATE_MOVES,
    FATE_GOES
} fate;

typedef struct {
    const folder_request *request;
    const cell_tally *tally;
    const char *question;
    arena memory;
    site top;
    fate fates[PART_COUNT]; /* Of the parts that `top` holds. */
} saving;

/* A verification that a folder holds. */
typedef struct {
    const char *question;
    standing reached;
    bool audited;
} saved_run;

const char *folder_shelf(folder_part part)
{
    static const char *const names[PART_COUNT] = {
        [PART_VERIFY] = "earlier-verify",       [PART_EXPORT] = "earlier-export",
        [PART_TOLERANCE] = "earlier-tolerance", [PART_SHIELD] = "earlier-shield",
        [PART_TABLE] = "earlier-shield",        [PART_SIMULATE] = "earlier-simulate",
        [PART_UNSORTED] = "earlier-unsorted"};
    return names[part];
}

static smalto_status open_shelf(site *shelf, saving *job, folder_part part, smalto_error *error)
{
    *shelf = (site){.inputs = job->request->inputs, .memory = &job->memory};
    TRY(folder_path(&shelf->path, &job->memory, job->top.path, folder_shelf(part), error));
    return site_survey(shelf, error);
}

static smalto_status read_run(saved_run *run, const site *place, smalto_error *error)
{
    const holding *file = holdings_named(&place->held, "summary.json");
    const json_value *summary = NULL;
    run->question = "";
    if (file != NULL && file->part == PART_VERIFY) {
        run->question = file->question;
        TRY(document_read(&summary, place->memory, place->path, file->name, error));
    }
    run->reached = standing_of_summary(summary);
    run->audited = json_find(summary, "audit") != NULL;
    return SMALTO_OK;
}

static bool beats_new_run(const saved_run *run, const saving *job)
{
    const cell_tally *tally = job->tally;
    return tally != NULL && question_is_same(run->question, job->question) &&
           standing_is_tighter(
               run->reached, (standing){tally->worst, tally->mean, tally->volume[VERDICT_UNDECIDED],
                                        interval_middle(job->request->loop->threshold), NAN});
}

/* Of two runs that are each tighter in some respect, the costlier is the greater loss. */
static bool outranks(const saved_run *shelved, const saved_run *top)
{
    return question_is_same(shelved->question, top->question) &&
           (!standing_is_tighter(top->reached, shelved->reached) ||
            (standing_is_tighter(shelved->reached, top->reached) &&
             shelved->reached.work >= top->reached.work));
}

static bool resumes_here(const folder_request *request)
{
    struct stat resumed;
    struct stat here;
    return request->resumed != NULL && stat(request->resumed, &resumed) == 0 &&
           stat(request->path, &here) == 0 && file_is_same(&resumed, &here);
}

static fate fate_of(const holding *file, const saving *job)
{
    const folder_part command = job->request->command;
    if (inputs_role(job->request->inputs, file->content) != NULL) {
        return FATE_STAYS;
    }
    if (file->part == PART_TABLE && command == PART_SHIELD) {
        /* A model may name it, so it is there until a new one is. */
        return holdings_named(&job->top.coming, SHIELD_FILE) != NULL ? FATE_MOVES : FATE_STAYS;
    }
    if (file->part == command) {
        return file->hash == NULL || command == PART_SHIELD ? FATE_MOVES : FATE_GOES;
    }
    /* These share no name with any other part. */
    const bool fits_beside =
        file->part == PART_TABLE || file->part == PART_SIMULATE || command == PART_SIMULATE;
    return fits_beside && question_is_same(file->question, job->question) ? FATE_STAYS : FATE_MOVES;
}

/* The files of a part share the gentlest of their fates. *tighter says whether the shelf for verify
 * then holds a run that beats the new one. */
static smalto_status decide(tighter_kind *tighter, saving *job, smalto_error *error)
{
    TRY(site_survey(&job->top, error));
    for (folder_part part = 0; part < PART_COUNT; part++) {
        job->fates[part] = FATE_GOES;
    }
    for (size_t i = 0; i < job->top.held.count; i++) {
        const holding *file = &job->top.held.files[i];
        const fate own = fate_of(file, job);
        job->fates[file->part] = own < job->fates[file->part] ? own : job->fates[file->part];
    }
    saved_run top;
    saved_run shelved;
    site shelf;
    TRY(read_run(&top, &job->top, error));
    smalto_status status = open_shelf(&shelf, job, PART_VERIFY, error);
    status = status == SMALTO_OK ? read_run(&shelved, &shelf, error) : status;
    site_free(&shelf);
    TRY(status);
    fate *run = &job->fates[PART_VERIFY];
    if (*run == FATE_GOES && beats_new_run(&top, job) && !resumes_here(job->request)) {
        *run = FATE_MOVES;
    }
    if (*run == FATE_MOVES && outranks(&shelved, &top) &&
        holdings_named(&job->top.held, "summary.json")->hash != NULL) {
        *run = FATE_GOES;
    }
    const saved_run *kept = *run == FATE_MOVES ? &top : &shelved;
    const tighter_kind kind = kept->audited ? TIGHTER_PROVED : TIGHTER_CLAIMED;
    *tighter = beats_new_run(kept, job) ? kind : TIGHTER_NONE;
    return SMALTO_OK;
}

static bool goes_to_shelf(const holding *file, const saving *job, folder_part part)
{
    return job->fates[file->part] == FATE_MOVES &&
           strcmp(folder_shelf(file->part), folder_shelf(part)) == 0;
}

/* A shelf holds one answer too. Only a shield and its analysis may come to it one by one. */
static bool is_outdated(const holding *file, const holdings *coming)
{
    bool outdated = false;
    for (size_t i = 0; i < coming->count; i++) {
        outdated |= coming->files[i].part == file->part ||
                    !question_is_same(coming->files[i].question, file->question);
    }
    return outdated;
}

static smalto_status shelve(site *shelf, saving *job, folder_part part, smalto_error *error)
{
    TRY(open_shelf(shelf, job, part, error));
    TRY(site_begin(shelf, error));
    for (size_t i = 0; i < job->top.held.count; i++) {
        const holding *file = &job->top.held.files[i];
        if (goes_to_shelf(file, job, part)) {
            TRY(output_copy(shelf->group, file->name, file->content, error));
            TRY(output_settle(shelf->group, error));
            TRY(site_list(shelf, output_count(shelf->group) - 1, *file, error));
        }
    }
    for (size_t i = 0; i < shelf->held.count; i++) {
        const holding *file = &shelf->held.files[i];
        if (is_outdated(file, &shelf->coming)) {
            TRY(site_retire(shelf, file, error));
        }
    }
    return site_commit(shelf, error);
}

static smalto_status list_new_files(saving *job, smalto_error *error)
{
    for (size_t i = 0; i < output_count(job->top.group); i++) {
        const char *name = file_name(output_draft_at(job->top.group, i).path);
        const bool table = strcmp(name, SHIELD_FILE) == 0 || strcmp(name, SHIELD_C_FILE) == 0;
        const holding file = {.part = table ? PART_TABLE : job->request->command,
                              .question = job->question};
        TRY(site_list(&job->top, i, file, error));
    }
    return SMALTO_OK;
}

/* Nothing moves until the new files are on disk, and nothing goes until it is on its shelf. */
static smalto_status save(folder_outcome *outcome, saving *job, const folder_content *content,
                          smalto_error *error)
{
    TRY(question_of_model(&job->question, job->request->loop, &job->memory, error));
    TRY(site_begin(&job->top, error));
    TRY(content->write(job->top.group, content->context, error));
    TRY(output_settle(job->top.group, error));
    TRY(list_new_files(job, error));
    site_lock(&job->top);
    tighter_kind tighter = TIGHTER_NONE;
    TRY(decide(&tighter, job, error));
    for (folder_part part = 0; part < PART_COUNT; part++) {
        const bool went_along = part == PART_TABLE && outcome->moved[PART_SHIELD];
        if (job->fates[part] == FATE_MOVES && !went_along) {
            site shelf;
            const smalto_status status = shelve(&shelf, job, part, error);
            site_free(&shelf);
            TRY(status);
            outcome->moved[part] = true;
        }
    }
    for (size_t i = 0; i < job->top.held.count; i++) {
        const holding *file = &job->top.held.files[i];
        TRY(job->fates[file->part] != FATE_STAYS ? site_retire(&job->top, file, error) : SMALTO_OK);
    }
    outcome->renamed = job->top.renamed;
    return site_commit(&job->top, error);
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
    site_free(&job->top);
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
        question_of_model(&job.question, request->loop, &job.memory, error);
    return end_saving(&job, status == SMALTO_OK ? decide(kept, &job, error) : status);
}
