/* A shield as C source. Its regions are searched in groups, each behind the hull of its members. */
#include <inttypes.h>
#include <string.h>

#include "base/number.h"
#include "report/shield.h"

static const char SEARCH[] =
    "static int holds(const double box[SIDES][2], const double *point)\n"
    "{\n"
    "    for (int i = 0; i < SIDES; i++) {\n"
    "        if (!(box[i][0] <= point[i] && point[i] <= box[i][1])) {\n"
    "            return 0;\n"
    "        }\n"
    "    }\n"
    "    return 1;\n"
    "}\n\n"
    "int SMALTO_SHIELD(const double *state, long step, int action)\n"
    "{\n"
    "    double point[SIDES];\n"
    "    for (int i = 0; i < SIDES; i++) {\n"
    "        point[i] = inputs[i] < 0 ? (double)step : state[inputs[i]];\n"
    "    }\n"
    "    const int known = action >= 0 && action < ACTIONS;\n"
    "    for (long first = 0; first < REGIONS; first += GROUP) {\n"
    "        if (!holds(hulls[first / GROUP], point)) {\n"
    "            continue;\n"
    "        }\n"
    "        for (long i = first; i < first + GROUP && i < REGIONS; i++) {\n"
    "            if (holds(regions[i].box, point)) {\n"
    "                return known && (regions[i].allowed >> action & 1) ? action\n"
    "                                                                   : regions[i].fallback;\n"
    "            }\n"
    "        }\n"
    "    }\n"
    "    return action;\n"
    "}\n";

static const char NO_SEARCH[] = "int SMALTO_SHIELD(const double *state, long step, int action)\n"
                                "{\n"
                                "    (void)state;\n"
                                "    (void)step;\n"
                                "    return action;\n"
                                "}\n";

/* Inside a comment. Whatever could open or end one, splice a line or steer an editor's display
 * becomes an escape. */
static void write_name(FILE *stream, const char *name)
{
    for (char before = ' '; *name != '\0'; before = name[-1]) {
        const size_t length = text_character_length(name);
        const char both[] = {before, *name, '\0'};
        if (length == 0 || *name == '\\' || strcmp(both, "*/") == 0 || strcmp(both, "/*") == 0 ||
            strcmp(both, "??") == 0) {
            fprintf(stream, "\\x%02x", (unsigned char)*name++);
        } else {
            fwrite(name, 1, length, stream);
            name += length;
        }
    }
    fputc('\n', stream);
}

static void write_heading(FILE *stream, const shield *table, const model *loop)
{
    fputs("/* A shield that Smalto made for the model ", stream);
    write_name(stream, loop->name);
    fprintf(stream,
            " * It is the table with the SHA-256\n * %s.\n *\n"
            " * Call it in each step with the state, the number of steps completed and the\n"
            " * controller's action. It returns the action to take. It is C99, keeps no state,\n"
            " * and assumes IEEE 754 doubles. Define SMALTO_SHIELD to give it another name.\n *\n",
            table->hash);
    for (size_t i = 0; i < loop->variable_count; i++) {
        fprintf(stream, " *   state[%zu]  ", i);
        write_name(stream, loop->variables[i].name);
    }
    for (size_t i = 0; i < loop->action_count; i++) {
        fprintf(stream, " *   action %zu  ", i);
        write_name(stream, loop->actions[i].name);
    }
    fputs(" */\n#ifndef SMALTO_SHIELD\n#define SMALTO_SHIELD smalto_shield\n#endif\n\n"
          "int SMALTO_SHIELD(const double *state, long step, int action);\n\n",
          stream);
}

static void write_end(FILE *stream, double value)
{
    if (isinf(value)) {
        fputs(value < 0 ? "-OPEN" : "OPEN", stream);
        return;
    }
    char text[NUMBER_TEXT_SIZE];
    number_format(text, value);
    fprintf(stream, "%s%s", text, strpbrk(text, ".e") == NULL ? ".0" : "");
}

/* The step is left out if something else is there to test. */
static size_t side_count(const shield *table)
{
    return table->input_count + (table->timed || table->input_count == 0);
}

/* Writes the hull of the regions from `first` up to `end`. */
static void write_hull(FILE *stream, const shield *table, size_t first, size_t end)
{
    for (size_t i = 0; i < side_count(table); i++) {
        interval side = shield_box(table, first)[i];
        for (size_t region = first + 1; region < end && region < table->count; region++) {
            side = interval_hull(side, shield_box(table, region)[i]);
        }
        fputs(i == 0 ? "{{" : "}, {", stream);
        write_end(stream, side.lo);
        fputs(", ", stream);
        write_end(stream, side.hi);
    }
    fputs("}}", stream);
}

static void write_tables(FILE *stream, const shield *table, const model *loop)
{
    const size_t group = (size_t)ceil(sqrt((double)table->count));
    fprintf(stream,
            "#define ACTIONS %zu\n#define SIDES %zu\n#define REGIONS %zuL\n#define GROUP %zuL\n"
            "#define OPEN 1.7976931348623157e308\n\n"
            "/* Where each side's value is in `state`; -1 stands for the step. */\n"
            "static const int inputs[SIDES] = {",
            loop->action_count, side_count(table), table->count, group);
    for (size_t i = 0; i < side_count(table); i++) {
        fprintf(stream, "%s%d", i > 0 ? ", " : "",
                i < table->input_count ? (int)table->inputs[i] : -1);
    }
    fputs("};\n\n/* The first closed box that holds the state counts. */\n"
          "static const struct {\n    double box[SIDES][2];\n"
          "    unsigned long long allowed; /* A bit for each action. */\n"
          "    int fallback;\n} regions[REGIONS] = {\n",
          stream);
    for (size_t i = 0; i < table->count; i++) {
        fputs("    {", stream);
        write_hull(stream, table, i, i + 1);
        fprintf(stream, ", 0x%" PRIx64 ", %zu},\n", table->rules[i].allowed,
                table->rules[i].fallback);
    }
    fputs("};\n\n/* Around each GROUP regions. */\nstatic const double hulls[][SIDES][2] = {\n",
          stream);
    for (size_t i = 0; i < table->count; i += group) {
        fputs("    ", stream);
        write_hull(stream, table, i, i + group);
        fputs(",\n", stream);
    }
    fputs("};\n\n", stream);
}

void shield_write_c(FILE *stream, const shield *table, const model *loop)
{
    write_heading(stream, table, loop);
    if (table->count > 0) {
        write_tables(stream, table, loop);
    }
    fputs(table->count > 0 ? SEARCH : NO_SEARCH, stream);
}
