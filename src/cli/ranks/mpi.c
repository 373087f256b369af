/* Messages between MPI ranks. Nothing here blocks on one rank while another could be served. MPI's
 * own errors end every rank, which is its default. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "cli/command.h"
#include "cli/ranks.h"

typedef struct {
    MPI_Request request;
    packet message;
    int rank;
} transfer;

typedef struct {
    transfer *items;
    size_t count, capacity;
} transfer_list;

typedef struct {
    transfer_list sending, arriving;
} post;

static _Noreturn void give_up(const char *cause)
{
    fprintf(stderr, "smalto: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, STATUS_MACHINE);
    _Exit(STATUS_MACHINE);
}

static transfer *add_transfer(transfer_list *list, int rank, packet message)
{
    if (message.broken || !ARRAY_RESERVE(list->items, list->capacity, list->count + 1)) {
        give_up("out of memory for a message between ranks");
    }
    list->items[list->count] = (transfer){MPI_REQUEST_NULL, message, rank};
    return &list->items[list->count++];
}

static void remove_transfer(transfer_list *list, size_t index)
{
    list->count--;
    memmove(list->items + index, list->items + index + 1, (list->count - index) * sizeof(transfer));
}

static bool is_done(transfer *item)
{
    int done = 0;
    MPI_Test(&item->request, &done, MPI_STATUS_IGNORE);
    return done != 0;
}

static void free_sent(post *office)
{
    for (size_t i = office->sending.count; i-- > 0;) {
        if (is_done(&office->sending.items[i])) {
            packet_free(&office->sending.items[i].message);
            remove_transfer(&office->sending, i);
        }
    }
}

static void send_message(void *context, size_t process, packet *message)
{
    post *office = context;
    if (message->size > INT_MAX) {
        give_up("a message between ranks is larger than MPI allows; use fewer --threads");
    }
    transfer *item = add_transfer(&office->sending, (int)process, *message);
    *message = (packet){0};
    MPI_Isend(item->message.bytes, (int)item->message.size, MPI_BYTE, item->rank, 0, MPI_COMM_WORLD,
              &item->request);
} /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): free_sent tests the request. */

static void start_receiving(post *office)
{
    for (;;) {
        int found = 0;
        int size = 0;
        MPI_Message matched = MPI_MESSAGE_NULL;
        MPI_Status status;
        MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &matched, &status);
        if (found == 0) {
            return;
        }
        MPI_Get_count(&status, MPI_BYTE, &size);
        packet message = {.bytes = malloc((size_t)size + 1), .size = (size_t)size};
        message.broken = message.bytes == NULL;
        transfer *item = add_transfer(&office->arriving, status.MPI_SOURCE, message);
        MPI_Imrecv(item->message.bytes, size, MPI_BYTE, &matched, &item->request);
    }
}

static bool is_first_of_its_rank(const transfer_list *list, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (list->items[i].rank == list->items[index].rank) {
            return false;
        }
    }
    return true;
}

static bool receive_message(void *context, size_t *process, packet *message, bool wait)
{
    post *office = context;
    transfer_list *arriving = &office->arriving;
    do {
        free_sent(office);
        start_receiving(office);
        for (size_t i = 0; i < arriving->count; i++) {
            if (is_first_of_its_rank(arriving, i) && is_done(&arriving->items[i])) {
                *process = (size_t)arriving->items[i].rank;
                *message = arriving->items[i].message;
                remove_transfer(arriving, i);
                return true;
            }
        }
    } while (wait);
    return false;
}

ranks ranks_join(void)
{
    int provided = 0;
    int rank = 0;
    int size = 1;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    /* At a lower level, a process may not have a second thread even if that makes no MPI call. */
    if (provided < MPI_THREAD_FUNNELED) {
        give_up("this MPI library does not support threads (MPI_THREAD_FUNNELED); use one that "
                "does, or build smalto without MPI=1");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    post *office = calloc(1, sizeof *office);
    if (office == NULL) {
        give_up("out of memory");
    }
    return (ranks){{(size_t)size - 1, send_message, receive_message, office}, rank > 0};
}

void ranks_leave(const ranks *world)
{
    post *office = world->pool.context;
    while (office->sending.count > 0) {
        free_sent(office);
    }
    free(office->sending.items);
    free(office->arriving.items);
    free(office);
    MPI_Finalize();
}
