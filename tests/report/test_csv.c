#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "report/csv.h"
#include "report/made_up.h"

static const char *written(const made_up *subject, bool numbered)
{
    const char *path = test_path("cells.csv");
    FILE *stream = fopen(path, "w");
    REQUIRE(stream != NULL);
    REQUIRE(csv_write_cells(stream, &subject->loop, &subject->result.map, numbered, NULL) ==
            SMALTO_OK);
    fclose(stream);
    return test_read(path);
}

static bool reads_back(char **text, interval expected)
{
    const double lo = strtod(*text, text);
    const double hi = strtod(*text + 1, text);
    (*text)++;
    return lo == expected.lo && hi == expected.hi;
}

TEST(report_csv, every_number_reads_back_exactly)
{
    made_up subject;
    made_up_model(&subject, 2);
    made_up_range(&subject, 1, VARIABLE_REAL, -1e-300, 3e-299);
    made_up_cells(&subject, 20000, false, made_up_noise);
    const cell_map *map = &subject.result.map;
    char *text = strchr(written(&subject, false), '\n') + 1;
    for (size_t i = 0; i < map->count; i++) {
        REQUIRE(reads_back(&text, map->boxes[2 * i]) && reads_back(&text, map->boxes[2 * i + 1]));
        REQUIRE(reads_back(&text, map->bounds[i]));
        const char *expected = map->bounds[i].hi <= 0.25  ? "safe\n"
                               : map->bounds[i].lo > 0.25 ? "unsafe\n"
                                                          : "undecided\n";
        REQUIRE(strncmp(text, expected, strlen(expected)) == 0);
        text += strlen(expected);
    }
    CHECK(*text == '\0', "rows are left over");
    cell_map_free(&subject.result.map);
}

TEST(report_csv, the_state_is_the_last_column)
{
    made_up subject;
    made_up_model(&subject, 1);
    subject.result.map =
        (cell_map){1, 2, (interval[]){{-0.0, 0.1}, {0.1, 1}}, (interval[]){{0, 0}, {0.1 + 0.2, 1}}};
    const char *text = written(&subject, true);
    CHECK(strcmp(text, "a_lo,a_hi,lower,upper,verdict,state\n0,0.1,0,0,safe,0\n"
                       "0.1,1,0.30000000000000004,1,unsafe,1\n") == 0,
          "wrote %s", text);
}

TEST(report_csv, names_stay_text)
{
    static const char *const cases[][2] = {
        {"θ", "θ_lo"},        {"a,b", "\"a,b_lo\""}, {"a\"b", "\"a\"\"b_lo\""},
        {"=1+1", "'=1+1_lo"}, {" @x", "' @x_lo"},    {"-a\nb", "\"'-a\nb_lo\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[64] = "";
        FILE *stream = fmemopen(text, sizeof text, "w");
        REQUIRE(stream != NULL);
        csv_write_text(stream, cases[i][0], "_lo");
        fclose(stream);
        CHECK(strcmp(text, cases[i][1]) == 0, "wrote %s for %s", text, cases[i][0]);
    }
}
