#include "model/toy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/verify.h"
#include "base/array.h"

enum {
    MOST_DRAWS = 64
};

const char *toy_save(const char *name, const char *text)
{
    char *copy = strdup(text);
    REQUIRE(copy != NULL);
    for (char *quote = strchr(copy, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    const char *path = test_write(name, copy);
    free(copy);
    return path;
}

const char *toy_file(const char *members)
{
    static const char *const defaults[][2] = {
        {"'initial':", "{'x': 0}"},
        {"'controller':", "{'action': 0}"},
        {"'actions':", "[{'name': 'stay', 'set': {'u': 0}}, {'name': 'up', 'set': {'u': 1}}, "
                       "{'name': 'down', 'set': {'u': -1}}]"},
        {"'next':", "{'x': 'x + u'}"},
        {"'fail':", "'x > 2.5'"},
        {"'horizon':", "4"}};
    (void)test_write("net.nnet", "1,2,2,2,\n2,2,\n0,\n-1000,-1000,\n1000,1000,\n0,0,0,\n1,1,1,\n"
                                 "1,0,\n0,1,\n0,\n0,\n");
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream != NULL);
    fputc('{', stream);
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (strstr(members, defaults[i][0]) == NULL) {
            fprintf(stream, "%s %s, ", defaults[i][0], defaults[i][1]);
        }
    }
    fprintf(stream, "%s}", members);
    REQUIRE(fclose(stream) == 0);
    const char *path = toy_save("sketch.json", text);
    free(text);
    return path;
}

model *toy_load(const char *members, const model_overrides *overrides)
{
    model *loop = NULL;
    smalto_error error;
    const smalto_status status = model_load(&loop, toy_file(members), overrides, &error);
    REQUIRE(CHECK(status == SMALTO_OK, "%s", status == SMALTO_OK ? "" : error.message));
    return loop;
}

/* One way through every draw of a run. */
typedef struct {
    size_t option[MOST_DRAWS], count[MOST_DRAWS];
    size_t used;
    double probability;
} path;

static size_t follow_path(void *context, const run_draw *draw)
{
    path *way = context;
    REQUIRE(way->used < MOST_DRAWS);
    way->count[way->used] = draw->count;
    way->probability *= draw->chance[way->option[way->used]];
    return way->option[way->used++];
}

double toy_risk(const model *loop, const double *start)
{
    runner *machine = runner_new(loop, NULL);
    REQUIRE(machine != NULL);
    path way = {.used = 0};
    const run_source source = {follow_path, NULL, &way};
    double risk = 0.0;
    do {
        way.used = 0;
        way.probability = 1.0;
        const run_end end = run_whole(machine, start, loop->horizon, &source, NULL);
        risk += run_is_failure(end) ? way.probability : 0.0;
        while (way.used > 0 && ++way.option[way.used - 1] == way.count[way.used - 1]) {
            way.option[--way.used] = 0;
        }
    } while (way.used > 0);
    runner_free(machine);
    return risk;
}

run_end toy_run(run_trace *trace, const model *loop, unsigned seed)
{
    gsl_rng *generator = gsl_rng_alloc(gsl_rng_mt19937);
    runner *machine = runner_new(loop, NULL);
    double *start = calloc(loop->state_count, sizeof *start);
    REQUIRE(generator != NULL && machine != NULL && start != NULL);
    gsl_rng_set(generator, seed);
    const run_source source = run_random_source(generator);
    run_random_start(start, loop, generator);
    const run_end end = run_whole(machine, start, loop->horizon, &source, trace);
    free(start);
    runner_free(machine);
    gsl_rng_free(generator);
    return end;
}

interval toy_bounds(const model *loop)
{
    const analysis_options options = {
        .aim = AIM_GAP, .has_precision = true, .precision = 1e-9, .work = 0.05, .threads = 1};
    verify_result result;
    REQUIRE(verify_run(&result, loop, &options, NULL) == SMALTO_OK);
    const interval worst = result.found.tally.worst;
    verify_result_free(&result);
    return worst;
}
