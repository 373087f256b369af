/* Running the tests as on a processor with fewer vector instructions. */
#ifndef SMALTO_TESTS_SUPPORT_INSTRUCTIONS_H
#define SMALTO_TESTS_SUPPORT_INSTRUCTIONS_H

typedef enum {
    INSTRUCTIONS_CHOSEN,
    INSTRUCTIONS_LACKING, /* The processor does not have them. */
    INSTRUCTIONS_ERROR    /* No such name, or the wider sets could not be hidden. */
} instructions_outcome;

/* Makes "portable", "AVX2" or "AVX-512" the widest set that this process sees, wherever the library
 * asks. Programs that it starts see the whole processor. */
instructions_outcome instructions_choose(const char *name);

#endif
