#include <string.h>

#include "base/array.h"
#include "report/redact.h"
#include "support/test.h"

TEST(report_redact, absolute_paths_go_and_all_else_stays)
{
    /* NULL stands for no change. */
    static const char *const cases[][2] = {
        {"{\"network\": \"/home/me/My nets/a b.onnx\"}", "{\"network\": \"…/a b.onnx\"}"},
        {"{\"files\": [\"\\/home\\/a\", \"/b\", \"c/d\"]}",
         "{\"files\": [\"…/a\", \"…/b\", \"c/d\"]}"},
        {"{\"$schema\": \"file:///home/me/s.json\"}", "{\"$schema\": \"…/s.json\"}"},
        {"{\"description\": \"See:/a/b, (/c/d) \\\"/e/f\\\"\\n/g/h C:\\\\me\\\\i\"}",
         "{\"description\": \"See:…/b, (…/d) \\\"…/f\\\"\\n…/h …/i\"}"},
        {"// it's /a/b\n# \"/c/d\n/* /e/f*/ \"/g/h\"", "// it's …/b\n# \"…/d\n/* …/f*/ \"…/h\""},
        {"{\"output\": [\"/fc/Gemm_0\"], \"x\": \"a /b/c\", \"y\": \"a // b /c/d\"}", NULL},
        {"{\"name\": \"In m/s/s, a / b, /s, ../a/b and https://example.org/a/b\"}", NULL},
        {"/* open \"", NULL},
        {"\"open \\", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char copy[256] = "";
        FILE *stream = fmemopen(copy, sizeof copy, "w");
        REQUIRE(stream != NULL);
        redact_json(stream, cases[i][0]);
        fclose(stream);
        CHECK(strcmp(copy, cases[i][cases[i][1] != NULL]) == 0, "case %zu gave %s", i, copy);
    }
}
