/* Messages between MPI ranks. Nothing here blocks on one rank while another could be served. MPI's
 * own errors end every rank, which is its default. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/ranks.h"

typedef struct {
    MPI_Request request;
    void *bytes;
    int size, rank;
} transfer;

typedef struct {
    transfer *items;
    size_t count, capacity;
} transfer_list;

static struct {
    transfer_list sending, arriving;
    smalto_transport *transport;
} post;

static _Noreturn void give_up(const char *cause)
{
    fprintf(stderr, "smalto: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, STATUS_MACHINE);
    _Exit(STATUS_MACHINE);
}

static transfer *add_transfer(transfer_list *list, int rank, void *bytes, int size)
{
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        transfer *grown = realloc(list->items, list->capacity * sizeof *grown);
        list->items = grown;
    }
    if (bytes == NULL || list->items == NULL) {
        give_up("out of memory for a message between ranks");
    }
    list->items[list->count] = (transfer){MPI_REQUEST_NULL, bytes, size, rank};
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

static void free_sent(void)
{
    for (size_t i = post.sending.count; i-- > 0;) {
        if (is_done(&post.sending.items[i])) {
            free(post.sending.items[i].bytes);
            remove_transfer(&post.sending, i);
        }
    }
}

static void send_message(void *context, size_t process, void *bytes, size_t size)
{
    (void)context;
    if (size > INT_MAX) {
        give_up("a message between ranks is larger than MPI allows; use fewer --threads");
    }
    transfer *item = add_transfer(&post.sending, (int)process, bytes, (int)size);
    MPI_Isend(item->bytes, item->size, MPI_BYTE, item->rank, 0, MPI_COMM_WORLD, &item->request);
} /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker): free_sent tests the request. */

static void start_receiving(void)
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
        transfer *item =
            add_transfer(&post.arriving, status.MPI_SOURCE, malloc((size_t)size + 1), size);
        MPI_Imrecv(item->bytes, size, MPI_BYTE, &matched, &item->request);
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

static bool receive_message(void *context, size_t *process, void **bytes, size_t *size, bool wait)
{
    (void)context;
    transfer_list *arriving = &post.arriving;
    do {
        free_sent();
        start_receiving();
        for (size_t i = 0; i < arriving->count; i++) {
            if (is_first_of_its_rank(arriving, i) && is_done(&arriving->items[i])) {
                *process = (size_t)arriving->items[i].rank;
                *bytes = arriving->items[i].bytes;
                *size = (size_t)arriving->items[i].size;
                remove_transfer(arriving, i);
                return true;
            }
        }
    } while (wait);
    return false;
}

bool ranks_join(smalto_transport **transport)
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
    if (smalto_transport_new(transport, (size_t)size - 1, send_message, receive_message, NULL,
                             NULL) != SMALTO_OK) {
        give_up("out of memory");
    }
    post.transport = *transport;
    return rank > 0;
}

void ranks_leave(void)
{
    while (post.sending.count > 0) {
        free_sent();
    }
    free(post.sending.items);
    free(post.arriving.items);
    smalto_transport_free(post.transport);
    MPI_Finalize();
}
