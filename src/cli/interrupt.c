#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

/* When the first signal came, in milliseconds; 0 before that. */
static atomic_llong first_signal;

static void note_signal(int number)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const long long now = 1 + 1000LL * clock.tv_sec + clock.tv_nsec / 1000000;
    long long first = 0;
    /* timeout(1) and batch systems deliver one request twice, so a quick repeat is not a second. */
    if (!atomic_compare_exchange_strong(&first_signal, &first, now) && now - first >= 1000) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_flags = SA_RESTART};
    action.sa_handler = note_signal;
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* mpirun kills its ranks a second after those two, but only passes this one on. */
    sigaction(SIGUSR1, &action, NULL);
    /* A lost terminal should not cost the files of a night's run; under nohup the run goes on. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
}

bool interrupt_received(void *context)
{
    (void)context;
    return atomic_load_explicit(&first_signal, memory_order_relaxed) != 0;
}
