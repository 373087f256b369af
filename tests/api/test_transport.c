/* The public transport, with threads of this process for workers. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "api/client.h"

enum {
    PROCESSES = 3
};

typedef struct letter {
    struct letter *next;
    size_t sender, size;
    void *bytes;
} letter;

typedef struct world world;

typedef struct {
    world *all;
    size_t rank, sent;
    letter *inbox;
    smalto_transport *transport;
    pthread_t thread;
} process;

struct world {
    pthread_mutex_t lock;
    pthread_cond_t arrived;
    process members[PROCESSES];
};

static void post(void *context, size_t rank, void *bytes, size_t size)
{
    process *self = context;
    letter *made = malloc(sizeof *made);
    if (made == NULL || bytes == NULL) {
        abort();
    }
    *made = (letter){NULL, self->rank, size, bytes};
    pthread_mutex_lock(&self->all->lock);
    letter **end = &self->all->members[rank].inbox;
    while (*end != NULL) {
        end = &(*end)->next;
    }
    *end = made;
    self->sent++;
    pthread_cond_broadcast(&self->all->arrived);
    pthread_mutex_unlock(&self->all->lock);
}

static bool collect(void *context, size_t *rank, void **bytes, size_t *size, bool wait)
{
    process *self = context;
    pthread_mutex_lock(&self->all->lock);
    while (wait && self->inbox == NULL) {
        pthread_cond_wait(&self->all->arrived, &self->all->lock);
    }
    letter *first = self->inbox;
    self->inbox = first != NULL ? first->next : NULL;
    pthread_mutex_unlock(&self->all->lock);
    if (first == NULL) {
        return false;
    }
    *rank = first->sender;
    *bytes = first->bytes;
    *size = first->size;
    free(first);
    return true;
}

static void *serve(void *context)
{
    const process *self = context;
    smalto_transport_serve(self->transport, NULL, NULL);
    return NULL;
}

static void world_start(world *all, smalto_options *options)
{
    *all = (world){.lock = PTHREAD_MUTEX_INITIALIZER, .arrived = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < PROCESSES; i++) {
        process *each = &all->members[i];
        *each = (process){.all = all, .rank = i};
        REQUIRE(smalto_transport_new(&each->transport, PROCESSES - 1, post, collect, each, NULL) ==
                SMALTO_OK);
        REQUIRE(i == 0 || pthread_create(&each->thread, NULL, serve, each) == 0);
    }
    smalto_options_set_transport(options, all->members[0].transport);
}

/* Returns how many answers the workers gave. */
static size_t world_end(world *all, smalto_options *options)
{
    smalto_options_set_transport(options, NULL);
    smalto_transport_dismiss(all->members[0].transport);
    size_t answers = 0;
    for (size_t i = 1; i < PROCESSES; i++) {
        pthread_join(all->members[i].thread, NULL);
        answers += all->members[i].sent;
    }
    for (size_t i = 0; i < PROCESSES; i++) {
        CU_ASSERT(all->members[i].inbox == NULL);
        smalto_transport_free(all->members[i].transport);
    }
    return answers;
}

TEST(library_transport, worker_threads_change_no_cell)
{
    smalto_model *model = client_load("models/cartpole_tight.json", NULL);
    smalto_options *options = OPTIONS(NULL, "method", "unroll", "aim", "gap", "precision", "0",
                                      "work", "0.15", "threads", "1", "set", "p=0.15");
    world all;
    world_start(&all, options);
    smalto_result *shared = NULL;
    smalto_result *alone = NULL;
    const smalto_status status = smalto_verify(&shared, model, options, NULL);
    CU_ASSERT(world_end(&all, options) > PROCESSES);
    REQUIRE(status == SMALTO_OK && smalto_verify(&alone, model, options, NULL) == SMALTO_OK);
    REQUIRE(smalto_result_cell_count(shared) == smalto_result_cell_count(alone));
    for (size_t i = 0; i < smalto_result_cell_count(alone); i++) {
        smalto_bounds first;
        smalto_bounds second;
        smalto_result_cell(shared, i, &first, NULL, NULL);
        smalto_result_cell(alone, i, &second, NULL, NULL);
        CHECK(first.lower == second.lower && first.upper == second.upper, "cell %zu", i);
    }
    smalto_result_free(shared);
    smalto_result_free(alone);
    smalto_options_free(options);
    smalto_model_free(model);
}

TEST(library_transport, worker_threads_share_a_curve_and_refuse_what_they_cannot_load)
{
    const char *path = client_dash();
    smalto_model *model = client_load(path, NULL);
    smalto_model *typed = NULL;
    REQUIRE(smalto_model_load_text(&typed, test_read(path), NULL, NULL, NULL) == SMALTO_OK);
    smalto_options *options = OPTIONS(NULL, "vary", "p=0.05:0.45", "values", "21", "threads", "1");
    world all;
    world_start(&all, options);
    smalto_tolerance *tolerance = NULL;
    const smalto_status status = smalto_find_tolerance(&tolerance, &model, 1, options, NULL);
    smalto_result *result = NULL;
    CHECK_REFUSED(smalto_verify(&result, typed, options, &error), "given as text");
    test_write("dash.json", test_read("models/walk.json"));
    CHECK_REFUSED(smalto_verify(&result, model, options, &error), "is not the same here");
    CU_ASSERT(world_end(&all, options) > 2 * (size_t)(PROCESSES - 1));
    REQUIRE(status == SMALTO_OK);
    for (size_t i = 0; i < 21; i++) {
        double p = NAN;
        const smalto_totals *point = smalto_tolerance_point(tolerance, 0, i, &p);
        CHECK(encloses(point->worst, p, 1e-3), "at p = %g", p);
    }
    smalto_tolerance_free(tolerance);
    smalto_options_free(options);
    smalto_model_free(typed);
    smalto_model_free(model);
}
