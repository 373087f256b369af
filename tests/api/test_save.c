/* The library's folders follow the rules of the command line. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "policy/onnx_writer.h"
#include "smalto/smalto.h"
#include "support/test.h"

/* Its network keeps its weights in the file `data`. */
static smalto_model *load_with_data_in(const char *data, const char *graph)
{
    test_write_bytes(data, (const float[]){0.5F}, sizeof(float));
    test_write_onnx("net.onnx", graph);
    test_write("m.json", "{\"initial\": {\"x\": [0, 1]}, \"next\": {\"x\": \"u\"}, \"horizon\": 1,"
                         "\"controller\": {\"network\": \"net.onnx\", \"inputs\": [\"x\"],"
                         "\"controls\": {\"u\": \"y0\"}}, \"fail\": \"x > 2\"}");
    /* By a relative path, from a working folder that then changes. */
    const int home = open(".", O_RDONLY);
    smalto_model *model = NULL;
    REQUIRE(chdir(test_path(".")) == 0);
    const smalto_status status = smalto_model_load(&model, "m.json", NULL, NULL);
    REQUIRE(fchdir(home) == 0 && close(home) == 0 && status == SMALTO_OK);
    return model;
}

TEST(library_folders, a_networks_external_data_is_not_replaced)
{
    smalto_model *model =
        load_with_data_in("cells.csv", "input x 1; external a 1 cells.csv 0 4; y = Mul x a");
    smalto_result *result = NULL;
    smalto_error error = {0};
    CU_ASSERT(smalto_export(&result, model, test_path("."), NULL, &error) == SMALTO_ERR_INPUT);
    CHECK(strstr(error.message, "a network's data, an input") != NULL, "%s", error.message);
    REQUIRE(smalto_verify(&result, model, NULL, NULL) == SMALTO_OK);
    CU_ASSERT(smalto_result_save(result, test_path("."), &error) == SMALTO_ERR_INPUT);
    CHECK(strstr(error.message, "a network's data, an input") != NULL, "%s", error.message);
    smalto_result_free(result);
    smalto_model_free(model);
}

TEST(library_folders, the_users_file_stays_and_earlier_results_move)
{
    smalto_model *model = load_with_data_in("w", "input x 1; external a 1 w 0 4; y = Mul x a");
    const char *folder = test_path("out");
    smalto_result *result = NULL;
    REQUIRE(smalto_export(&result, model, folder, NULL, NULL) == SMALTO_OK);
    const char *own = test_write("out/report.html", "mine");
    CU_ASSERT(smalto_result_save(result, folder, NULL) == SMALTO_ERR_INPUT);
    CU_ASSERT_STRING_EQUAL(test_read(own), "mine");
    REQUIRE(unlink(own) == 0);
    CU_ASSERT(smalto_result_save(result, folder, NULL) == SMALTO_OK);
    CU_ASSERT(test_read(test_path("out/model.tra")) == NULL &&
              test_read(test_path("out/earlier-export/model.tra")) != NULL);
    smalto_result_free(result);
    smalto_model_free(model);
}
