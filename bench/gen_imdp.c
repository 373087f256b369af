/* Writes a random interval MDP on a grid, as PREFIX.tra and PREFIX.lab:
 *
 *     gen_imdp STATES CHOICES SUCCESSORS SEED PREFIX
 *
 * The states are the cells of a square grid, numbered row by row and wrapping around. A choice
 * moves to a window of cells around a randomly shifted centre. Bounds are positive multiples of
 * 1e-9. About 1% of the states are labelled "fail" and 1% "goal"; they keep ordinary rows. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static const long UNIT = 1000000000;

typedef struct {
    long states, choices, successors;
    uint64_t random;
    long *targets, *weights; /* For each successor. */
} generator;

static long draw(generator *self, uint32_t bound)
{
    self->random = self->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (long)(((self->random >> 32) * bound) >> 32);
}

static long root_up(long square)
{
    long root = 1;
    while (root * root < square) {
        root++;
    }
    return root;
}

static int by_size(const void *left, const void *right)
{
    const long a = *(const long *)left;
    const long b = *(const long *)right;
    return (a > b) - (a < b);
}

static void write_row(FILE *file, generator *self, long state, long choice, long width)
{
    const long side = root_up(self->successors);
    const long across = draw(self, 3) - 1 - side / 2;
    const long down = draw(self, 3) - 1 - side / 2;
    long total = 0;
    for (long i = 0; i < self->successors; i++) {
        const long target = state + (down + i / side) * width + across + i % side;
        self->targets[i] = (target % self->states + self->states) % self->states;
        self->weights[i] = 1 + draw(self, 100);
        total += self->weights[i];
    }
    qsort(self->targets, (size_t)self->successors, sizeof *self->targets, by_size);
    long left = UNIT;
    for (long i = 0; i < self->successors; i++) {
        const long middle = i + 1 < self->successors ? UNIT * self->weights[i] / total : left;
        const long lo = middle - middle * draw(self, 31) / 100;
        const long raised = middle + middle * draw(self, 31) / 100;
        const long hi = raised < UNIT ? raised : UNIT;
        left -= middle;
        fprintf(file, "%ld %ld %ld [%ld.%09ld,%ld.%09ld]\n", state, choice, self->targets[i],
                lo / UNIT, lo % UNIT, hi / UNIT, hi % UNIT);
    }
}

static void write_transitions(FILE *file, generator *self)
{
    const long rows = self->states * self->choices;
    const long width = root_up(self->states);
    fprintf(file, "%ld %ld %ld\n", self->states, rows, rows * self->successors);
    for (long row = 0; row < rows; row++) {
        write_row(file, self, row / self->choices, row % self->choices, width);
    }
}

static void write_labels(FILE *file, generator *self)
{
    fputs("0=\"init\" 1=\"deadlock\" 2=\"fail\" 3=\"goal\"\n0: 0\n", file);
    for (long state = 0; state < self->states; state++) {
        const long lot = draw(self, 100);
        const bool last = state == self->states - 1;
        if (state == self->states / 2 || (state > 0 && !last && lot == 0)) {
            fprintf(file, "%ld: 2\n", state);
        } else if (last || (state > 0 && lot == 1)) {
            fprintf(file, "%ld: 3\n", state);
        }
    }
}

static bool write_file(generator *self, const char *prefix, const char *extension,
                       void (*write)(FILE *file, generator *self))
{
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", prefix, extension);
    FILE *file = fopen(path, "w");
    if (file != NULL) {
        write(file, self);
    }
    if (file == NULL || fclose(file) != 0) {
        perror(path);
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: gen_imdp STATES CHOICES SUCCESSORS SEED PREFIX\n", stderr);
        return 2;
    }
    generator self = {.states = strtol(argv[1], NULL, 10),
                      .choices = strtol(argv[2], NULL, 10),
                      .successors = strtol(argv[3], NULL, 10),
                      .random = strtoull(argv[4], NULL, 10)};
    if (self.states < 4 || self.choices < 1 || self.successors < 1 ||
        self.successors > self.states / 2 || self.successors > 1000000) {
        fputs("need STATES >= 4, CHOICES >= 1 and 1 <= SUCCESSORS <= min(STATES / 2, 1e6)\n",
              stderr);
        return 2;
    }
    draw(&self, 1);
    self.targets = calloc((size_t)self.successors, sizeof *self.targets);
    self.weights = calloc((size_t)self.successors, sizeof *self.weights);
    const bool written = self.targets != NULL && self.weights != NULL &&
                         write_file(&self, argv[5], "tra", write_transitions) &&
                         write_file(&self, argv[5], "lab", write_labels);
    free(self.targets);
    free(self.weights);
    return !written;
}
