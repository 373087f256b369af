/* The library under the caller's locale. CI runs this with one that has a decimal comma. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "smalto/smalto.h"
#include "support/test.h"

static bool save(const char *folder)
{
    smalto_options *options = NULL;
    smalto_model *model = NULL;
    smalto_result *result = NULL;
    const bool saved =
        smalto_options_new(&options, NULL) == SMALTO_OK &&
        smalto_options_set(options, "precision", "0.25", NULL) == SMALTO_OK &&
        smalto_options_set(options, "set", "p=0.15", NULL) == SMALTO_OK &&
        smalto_model_load(&model, "models/pendulum.json", options, NULL) == SMALTO_OK &&
        smalto_verify(&result, model, options, NULL) == SMALTO_OK &&
        smalto_result_save(result, test_path(folder), NULL) == SMALTO_OK;
    smalto_result_free(result);
    smalto_model_free(model);
    smalto_options_free(options);
    return saved;
}

static const char *saved_text(const char *folder, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const char *text = test_read(test_path(path));
    REQUIRE(text != NULL);
    return text;
}

TEST(library, the_locale_changes_no_output)
{
    REQUIRE(save("plain"));
    setlocale(LC_ALL, "");
    const bool saved = save("local");
    setlocale(LC_ALL, "C");
    REQUIRE(saved);
    /* Each file is compared from the text beside its name, which skips the time taken. */
    static const char *const files[][2] = {
        {"cells.csv", ""}, {"counterexample.csv", ""}, {"summary.json", "\"work\""}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *plain = strstr(saved_text("plain", files[i][0]), files[i][1]);
        const char *local = strstr(saved_text("local", files[i][0]), files[i][1]);
        CHECK(plain != NULL && local != NULL && strcmp(plain, local) == 0, "%s", files[i][0]);
    }
}
