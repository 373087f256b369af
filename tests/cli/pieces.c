#include "cli/pieces.h"

#include <stdio.h>

#include "support/test.h"

const char *write_pieces(const char *name, const piece *pieces)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "w");
    REQUIRE(file != NULL);
    for (; pieces->text != NULL; pieces++) {
        for (size_t i = 0; i < pieces->count; i++) {
            for (const char *at = pieces->text; *at != '\0'; at++) {
                (void)(*at == '@' ? fprintf(file, "%zu", i) : fputc(*at == '\'' ? '"' : *at, file));
            }
        }
    }
    REQUIRE(fclose(file) == 0);
    return path;
}
