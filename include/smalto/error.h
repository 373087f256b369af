/* How Smalto's functions report failure. */
#ifndef SMALTO_ERROR_H
#define SMALTO_ERROR_H

/* Later releases may add values: treat any but SMALTO_OK as a failure. */
typedef enum {
    SMALTO_OK = 0,
    SMALTO_ERR_INPUT = 1,   /* A file, an option or an argument is wrong. */
    SMALTO_ERR_MEMORY = 2,  /* Memory ran out. */
    SMALTO_ERR_SYSTEM = 3,  /* The machine failed, for example with a full disk. */
    SMALTO_ERR_INTERNAL = 5 /* Smalto caught itself in a contradiction, which is a bug. */
} smalto_status;

enum {
    SMALTO_MESSAGE_SIZE = 2048
};

/* Filled in by a function that fails, and left alone by one that succeeds. */
typedef struct {
    smalto_status status;
    char message[SMALTO_MESSAGE_SIZE]; /* UTF-8: the file, the place, the cause and the remedy. */
} smalto_error;

#endif
