/* The runner's control of the scratch folder. */
#ifndef SMALTO_TESTS_SCRATCH_H
#define SMALTO_TESTS_SCRATCH_H

/* Tells where the runner is, and so where smalto is. */
void scratch_locate(const char *runner_path);

/* Removes the folder and frees the texts handed out. */
void scratch_clear(void);

#endif
