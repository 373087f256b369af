#include "markov/files/write.h"

#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "numeric/rounding.h"

enum {
    BUFFER_SIZE = 1 << 15,
    LONGEST_PIECE = 64,
    MEMO_BITS = 8
};

/* A model has few distinct probabilities, and formatting one costs as much as a whole line. */
typedef struct {
    double value;
    size_t length; /* 0 in an empty one. */
    char text[NUMBER_TEXT_SIZE];
} known_number;

/* Gathers small pieces of text, which stdio would take one call and one lock at a time. */
typedef struct {
    FILE *stream;
    size_t used;
    char buffer[BUFFER_SIZE + LONGEST_PIECE];
    known_number memo[1 << MEMO_BITS];
} printer;

static void flush(printer *out)
{
    fwrite(out->buffer, 1, out->used, out->stream);
    out->used = 0;
}

static inline void put_bytes(printer *out, const char *bytes, size_t length)
{
    memcpy(out->buffer + out->used, bytes, length);
    out->used += length;
    if (out->used >= BUFFER_SIZE) {
        flush(out);
    }
}

static inline void put(printer *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static inline void put_index(printer *out, uint32_t index, const char *after)
{
    size_t length = 1;
    for (uint64_t limit = 10; limit <= index; limit *= 10) {
        length++;
    }
    for (size_t at = length; at-- > 0; index /= 10) {
        out->buffer[out->used + at] = (char)('0' + index % 10);
    }
    out->used += length;
    put(out, after);
}

static void put_probability(printer *out, double value)
{
    const uint64_t hash = double_bits(value) * UINT64_C(0x9e3779b97f4a7c15);
    known_number *known = &out->memo[hash >> (64 - MEMO_BITS)];
    if (known->length == 0 || known->value != value) {
        known->value = value;
        known->length = number_format(known->text, value);
    }
    put_bytes(out, known->text, known->length);
}

static void put_bounds(printer *out, mdp_row row, uint32_t i, const char *separator, double least)
{
    put(out, "[");
    put_probability(out, greater(row.lo[i], least));
    put(out, separator);
    put_probability(out, greater(row.hi[i], least));
    put(out, "]");
}

void write_prism_transitions(FILE *stream, const layout *exported)
{
    const mdp *process = &exported->process;
    fprintf(stream, "%zu %zu %zu\n", process->state_count, process->row_count,
            process->transition_count);
    printer out = {.stream = stream};
    for (uint32_t state = 0; state < process->state_count; state++) {
        for (uint32_t r = process->first_row[state]; r < process->first_row[state + 1]; r++) {
            const mdp_row row = mdp_row_at(process, r);
            for (uint32_t i = 0; i < row.count; i++) {
                put_index(&out, state, " ");
                put_index(&out, r - process->first_row[state], " ");
                put_index(&out, row.target[i], " ");
                put_bounds(&out, row, i, ",", LAYOUT_TINY);
                put(&out, "\n");
            }
        }
    }
    flush(&out);
}

void write_prism_labels(FILE *stream, const layout *exported)
{
    fputs("0=\"init\" 1=\"deadlock\" 2=\"fail\" 3=\"safe\"\n", stream);
    for (size_t cell = 0; cell < exported->cell_count; cell++) {
        fprintf(stream, "%zu: 0\n", cell);
    }
    fprintf(stream, "%zu: 2\n%zu: 3\n", exported->cell_count, exported->cell_count + 1);
}

void write_prism_states(FILE *stream, const layout *exported)
{
    printer out = {.stream = stream};
    put(&out, "(s)\n");
    for (uint32_t state = 0; state < exported->process.state_count; state++) {
        put_index(&out, state, ":(");
        put_index(&out, state, ")\n");
    }
    flush(&out);
}

static void put_command(printer *out, uint32_t state, mdp_row row)
{
    put(out, "  [] s=");
    put_index(out, state, " -> ");
    for (uint32_t i = 0; i < row.count; i++) {
        if (row.count > 1) {
            put_bounds(out, row, i, ",", LAYOUT_TINY);
            put(out, ":");
        }
        put(out, "(s'=");
        put_index(out, row.target[i], ")");
        put(out, i + 1 < row.count ? " + " : ";\n");
    }
}

void write_prism_language(FILE *stream, const layout *exported)
{
    const mdp *process = &exported->process;
    fprintf(stream, "mdp\n\nmodule abstraction\n  s : [0..%zu];\n\n", process->state_count - 1);
    printer out = {.stream = stream};
    for (uint32_t state = 0; state < process->state_count; state++) {
        for (uint32_t r = process->first_row[state]; r < process->first_row[state + 1]; r++) {
            put_command(&out, state, mdp_row_at(process, r));
        }
    }
    flush(&out);
    fprintf(stream,
            "endmodule\n\ninit s<%zu endinit\n\nlabel \"fail\" = s=%zu;\nlabel \"safe\" = s=%zu;\n",
            exported->cell_count, exported->cell_count, exported->cell_count + 1);
}

static const char *drn_labels(const layout *exported, size_t state)
{
    if (state <= exported->cell_count) {
        return state < exported->cell_count ? " init\n" : " fail\n";
    }
    return state == exported->cell_count + 1 ? " safe\n" : "\n";
}

static double least_in_drn(const layout *exported)
{
    return exported->step_bound == SOLVE_UNBOUNDED ? LAYOUT_TINY : 0.0;
}

void write_drn(FILE *stream, const layout *exported)
{
    const mdp *process = &exported->process;
    fprintf(stream,
            "@type: MDP\n@value_type: double-interval\n@parameters\n\n@reward_models\n\n"
            "@nr_states\n%zu\n@nr_choices\n%zu\n@model\n",
            process->state_count, process->row_count);
    printer out = {.stream = stream};
    for (uint32_t state = 0; state < process->state_count; state++) {
        put(&out, "state ");
        put_index(&out, state, drn_labels(exported, state));
        for (uint32_t r = process->first_row[state]; r < process->first_row[state + 1]; r++) {
            const mdp_row row = mdp_row_at(process, r);
            put(&out, "\taction ");
            put_index(&out, r - process->first_row[state], "\n");
            for (uint32_t i = 0; i < row.count; i++) {
                put(&out, "\t\t");
                put_index(&out, row.target[i], " : ");
                put_bounds(&out, row, i, ", ", least_in_drn(exported));
                put(&out, "\n");
            }
        }
    }
    flush(&out);
}

static void write_property(FILE *stream, const layout *exported, const char *direction)
{
    fprintf(stream, "P%s=? [ F", direction);
    if (exported->step_bound != SOLVE_UNBOUNDED) {
        fprintf(stream, "<=%" PRIu64, exported->step_bound);
    }
    fputs(" \"fail\" ];\n", stream);
}

static void write_properties(FILE *stream, const layout *exported, const char *largest,
                             const char *least)
{
    write_property(stream, exported, largest);
    if (exported->step_bound != SOLVE_UNBOUNDED || write_raised_zeros(exported, false) == 0) {
        write_property(stream, exported, least);
    }
}

/* PRISM's language has no interval where a choice has one outcome, and a model without any is a
 * plain MDP, which takes one quantifier. */
static bool has_branches(const layout *exported)
{
    return exported->process.transition_count > exported->process.row_count;
}

void write_prism_properties(FILE *stream, const layout *exported)
{
    write_properties(stream, exported, "maxmax", "minmin");
}

void write_prism_language_properties(FILE *stream, const layout *exported)
{
    (has_branches(exported) ? write_prism_properties : write_storm_properties)(stream, exported);
}

void write_storm_properties(FILE *stream, const layout *exported)
{
    write_properties(stream, exported, "max", "min");
}

size_t write_raised_zeros(const layout *exported, bool drn)
{
    const double least = drn ? least_in_drn(exported) : LAYOUT_TINY;
    size_t zeros = 0;
    for (size_t t = 0; t < exported->process.transition_count; t++) {
        zeros += exported->process.lo[t] == 0.0 && least > 0.0;
    }
    return zeros;
}
