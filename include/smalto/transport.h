/* Sharing an analysis among processes, through messages that the caller passes, as with MPI.
 *
 * Process 0 leads, and the workers are numbered from 1. All run the same build of the library, and
 * find the files of the model under the same paths. The leader trusts its workers. */
#ifndef SMALTO_TRANSPORT_H
#define SMALTO_TRANSPORT_H

#include "smalto/options.h"

SMALTO_BEGIN

/* Only the thread that analyses or serves calls these two. They cannot fail: if a message cannot be
 * passed, they end all the processes. */

/* Starts sending, and does not wait. It takes over `bytes`, which are from malloc. They are NULL if
 * memory ran out for the message, which then cannot be passed. */
typedef void smalto_send(void *context, size_t process, void *bytes, size_t size);

/* Gives the sender and the next message from any process, in memory from malloc that the library
 * frees. Returns false, quickly, if none has come and `wait` is false. Those of one sender must
 * come in order. */
typedef bool smalto_receive(void *context, size_t *process, void **bytes, size_t *size, bool wait);

typedef struct smalto_transport smalto_transport;

/* Each process makes one. There may be no workers. */
smalto_status smalto_transport_new(smalto_transport **transport, size_t workers, smalto_send *send,
                                   smalto_receive *receive, void *context, smalto_error *error);
void smalto_transport_free(smalto_transport *transport);

/* For the leader: has smalto_verify and smalto_find_tolerance share their work, which changes no
 * verification's result. The transport serves one analysis at a time. NULL is none. */
void smalto_options_set_transport(smalto_options *options, const smalto_transport *transport);

/* For a worker: takes part in the leader's analyses until it is dismissed. A failure here becomes
 * the failure of the leader's analysis. `cancelled` may be NULL, and is as for
 * smalto_options_on_cancel. */
void smalto_transport_serve(const smalto_transport *transport, bool (*cancelled)(void *context),
                            void *context);

/* For the leader, after its last analysis: ends smalto_transport_serve in every worker. */
void smalto_transport_dismiss(const smalto_transport *transport);

SMALTO_END

#endif
