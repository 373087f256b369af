/* Smalto: proved bounds on the probability that a learned controller fails.
 *
 * Load a model, verify it, and read the result. The library has no global state and never prints or
 * exits. Threads may share options, models and results that none of them is changing or freeing.
 *
 * A function that returns a status fills in `error` on failure, unless that is NULL, and then makes
 * no object. `options` may be NULL for the defaults. Each free function accepts NULL. */
#ifndef SMALTO_SMALTO_H
#define SMALTO_SMALTO_H

#include <stdbool.h>
#include <stddef.h>

#include "smalto/error.h"
#include "smalto/version.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* The library's SMALTO_VERSION, which may be later than that of these headers. */
const char *smalto_version(void);

/* A probability lies from `lower` to `upper`, both included. */
typedef struct {
    double lower, upper;
} smalto_bounds;

/* Later releases may add values: rely on SMALTO_SAFE alone. */
typedef enum {
    SMALTO_UNDECIDED = 0,
    SMALTO_SAFE = 1,
    SMALTO_UNSAFE = 2
} smalto_verdict;

/* "undecided", "safe" or "unsafe". */
const char *smalto_verdict_name(smalto_verdict judged);

/* ---- Options ---- */

typedef struct smalto_options smalto_options;

smalto_status smalto_options_new(smalto_options **options, smalto_error *error);
void smalto_options_free(smalto_options *options);

/* Sets an option by its name and value on the command line, as in ("aim", "gap"); both are copied.
 *   The model: horizon, threshold, set, initial, network, network-dir, shield.
 *   The analysis: method, aim, precision, work, time, memory, max-cells, threads.
 *   Exporting: format, max-transitions, and flat, which is "true" or "false".
 * `set` and `initial` add up; otherwise the last value counts. A failure changes nothing. */
smalto_status smalto_options_set(smalto_options *options, const char *name, const char *value,
                                 smalto_error *error);

/* Made by the library alone, so later releases may add members at the end. */
typedef struct {
    double seconds;
    size_t cells;
    smalto_bounds worst, mean;
    double undecided; /* A share of the initial box. */
} smalto_progress;

/* `report` is called between rounds of refinement, on the thread that started the analysis. */
void smalto_options_on_progress(smalto_options *options,
                                void (*report)(void *context, const smalto_progress *progress),
                                void *context);

/* `cancelled` is called often, from several threads at once. Once it has returned true it must go
 * on doing so; the analysis then ends soon, as a success with the bounds so far. */
void smalto_options_on_cancel(smalto_options *options, bool (*cancelled)(void *context),
                              void *context);

/* ---- Models ---- */

typedef struct smalto_model smalto_model;

/* Reads a model file and its networks, with the model's options applied. */
smalto_status smalto_model_load(smalto_model **loaded, const char *path,
                                const smalto_options *options, smalto_error *error);

/* The same from a file's text. Networks are found from `folder`; NULL is the working folder. */
smalto_status smalto_model_load_text(smalto_model **loaded, const char *text, const char *folder,
                                     const smalto_options *options, smalto_error *error);
void smalto_model_free(smalto_model *loaded);

/* A state is an array with a value for each variable, in the order of the file's `initial`. The
 * name lasts as long as the model, and is NULL beyond the last variable. */
size_t smalto_model_variable_count(const smalto_model *loaded);
const char *smalto_model_variable_name(const smalto_model *loaded, size_t index);

/* ---- Verifying ---- */

typedef struct smalto_result smalto_result;

/* Bounds the probability of failure from every start. Reaching a limit is a success. The model's
 * options apply here too, on top of those it was loaded with, but its networks cannot change. The
 * model must outlive the result. */
smalto_status smalto_verify(smalto_result **result, const smalto_model *loaded,
                            const smalto_options *options, smalto_error *error);
void smalto_result_free(smalto_result *result);

smalto_verdict smalto_result_verdict(const smalto_result *result);

/* Bounds on the largest probability over all starts. Unless it is NULL, `state` receives the start
 * that attains the lower one. */
smalto_bounds smalto_result_worst(const smalto_result *result, double *state);

/* Bounds on the mean probability over a uniform start. */
smalto_bounds smalto_result_mean(const smalto_result *result);

/* The share of the initial box whose cells have this verdict. */
double smalto_result_volume(const smalto_result *result, smalto_verdict judged);

/* Why it stopped, and the whole summary as JSON: the `stopped` and the text of summary.json. Both
 * last as long as the result. */
const char *smalto_result_stopped(const smalto_result *result);
const char *smalto_result_summary(const smalto_result *result);

/* The cells tile the initial box. Reading one gives its verdict, and through each pointer that is
 * not NULL its bounds and its two corner states. Beyond the last cell the verdict is undecided,
 * the bounds are 0 and 1, and the corners are left alone. */
size_t smalto_result_cell_count(const smalto_result *result);
smalto_verdict smalto_result_cell(const smalto_result *result, size_t index, smalto_bounds *bounds,
                                  double *low, double *high);

/* The verdict for a run that starts in `state`, and its bounds unless `bounds` is NULL. Outside the
 * initial box nothing is known: the verdict is undecided, and the bounds are 0 and 1. This is no
 * run-time monitor: it speaks of a start, with no fault behind it and the whole horizon ahead. */
smalto_verdict smalto_result_lookup(const smalto_result *result, const double *state,
                                    smalto_bounds *bounds);

/* Writes the files of `smalto verify --out`, except run.smalto, into `folder`: all or none.
 * Earlier results there are replaced or moved as by that command. A folder in which they would
 * replace a file of the model, or any that Smalto did not write, is refused as bad input. */
smalto_status smalto_result_save(const smalto_result *result, const char *folder,
                                 smalto_error *error);

/* ---- Explicit Markov models ---- */

/* Refines as smalto_verify does, and writes the files of `smalto export` into `folder`: all or
 * none, and by the rules of smalto_result_save. The result holds the exported model's own bounds,
 * and its cell i is that model's state i.
 */
smalto_status smalto_export(smalto_result **result, const smalto_model *loaded, const char *folder,
                            const smalto_options *options, smalto_error *error);

typedef struct smalto_markov smalto_markov;
typedef struct smalto_answer smalto_answer;

/* Reads a DTMC, MDP, interval DTMC or IMDP from a PRISM .tra file, with its .lab file beside it, or
 * from a Storm DRN file. */
smalto_status smalto_markov_load(smalto_markov **loaded, const char *path, smalto_error *error);
void smalto_markov_free(smalto_markov *loaded);
size_t smalto_markov_state_count(const smalto_markov *loaded);

/* Checks one property in PRISM's syntax, such as Pmax=? [ F<=10 "fail" ]. Of the options it follows
 * precision (here 1e-6 by default), time, threads and the cancel callback. Reaching a limit is a
 * success, with wider bounds. The answer does not depend on the model's staying loaded. */
smalto_status smalto_check(smalto_answer **answer, const smalto_markov *loaded, const char *text,
                           const smalto_options *options, smalto_error *error);
void smalto_answer_free(smalto_answer *answer);

/* Bounds that hold at all initial states, and those at one state: 0 and 1 beyond the last. */
smalto_bounds smalto_answer_initial(const smalto_answer *answer);
smalto_bounds smalto_answer_state(const smalto_answer *answer, size_t state);

/* For a property with a bound, such as P<=0.1: safe if it holds at every initial state, and unsafe
 * if it fails at one. Undecided for any other property. */
smalto_verdict smalto_answer_verdict(const smalto_answer *answer);

/* The `stopped` of `smalto check --json`. */
const char *smalto_answer_stopped(const smalto_answer *answer);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
