/* Inspecting a network and checking a list of properties through the public library. */
#include "api/client.h"
#include "policy/onnx_writer.h"

TEST(library_files, an_inspection_describes_and_compares)
{
    const char *path =
        test_write_onnx("n.onnx", "input x 1,2; f32 w 2,3 1 0 2 0 3 4; m = MatMul x w; y = Relu m");
    smalto_inspection *inspection = NULL;
    REQUIRE(smalto_inspect(&inspection, path, NULL, NULL) == SMALTO_OK);
    const smalto_network *network = smalto_inspection_network(inspection);
    CU_ASSERT(network->input_count == 2 && network->output_count == 3 &&
              network->score_count == 3 && network->tree_count == 0 && !network->ignores_inputs);
    CU_ASSERT(strcmp(network->type, "onnx") == 0 && strcmp(network->head, "none") == 0);
    CU_ASSERT(strlen(network->sha256) == 64 &&
              strstr(smalto_inspection_text(inspection), network->sha256) != NULL);
    const smalto_layer *layer = smalto_inspection_layer(inspection, 0);
    CU_ASSERT(layer->neurons == 3 && layer->weights == 4 && strcmp(layer->activation, "relu") == 0);
    CU_ASSERT(smalto_inspection_layer(inspection, network->layer_count) == NULL &&
              smalto_inspection_comparison(inspection) == NULL);
    smalto_inspection_free(inspection);

    smalto_options *options =
        OPTIONS(NULL, "compare", test_write("r.csv", "1,1,1,3,6\n1,0,1,0,2.5\n"));
    REQUIRE(smalto_inspect(&inspection, path, options, NULL) == SMALTO_OK);
    const smalto_comparison *found = smalto_inspection_comparison(inspection);
    CU_ASSERT(found->rows == 2 && found->mismatches == 1 && found->largest_difference == 0.5);
    CU_ASSERT(found->line == 2 && found->output == 2 && found->recorded == 2.5 &&
              found->computed == 2);
    CHECK_MEMBER(smalto_inspection_summary(inspection), "comparison.matches", "false");
    smalto_inspection_free(inspection);

    REQUIRE(smalto_options_set(options, "compare", "absent.csv", NULL) == SMALTO_OK);
    CHECK_REFUSED(smalto_inspect(&inspection, path, options, &error), "absent.csv");
    CU_ASSERT(inspection == NULL);
    smalto_options_free(options);
}

/* State 0 chooses to fail with 1/4 or with 1/2. State 2 has no transition. */
static const char *write_process(void)
{
    test_write("m.lab", "0=\"init\" 1=\"fail\"\n0: 0\n1: 1\n");
    return test_write("m.tra", "3 3 5\n0 0 1 0.25\n0 0 2 0.75\n0 1 1 0.5\n0 1 2 0.5\n1 0 1 1\n");
}

TEST(library_files, a_checklist_answers_each_property)
{
    const char *path = write_process();
    const char *more = test_write("m.props", "\"low\": Pmin=? [ F \"fail\" ]\n");
    smalto_options *options =
        OPTIONS("check", "property", "P<=0.6 [ F \"fail\" ]", "property", more, "values",
                test_path("v.csv"), "strategy", test_path("s.csv"));
    notice_log log;
    client_listen(options, &log);
    smalto_checklist *list = NULL;
    REQUIRE(smalto_check_file(&list, path, options, NULL) == SMALTO_OK);
    CHECK(strstr(log.text, "\"deadlock\"|starting:|") != NULL, "%s", log.text);
    CU_ASSERT(smalto_checklist_count(list) == 2 && smalto_checklist_answer(list, 2) == NULL);
    CU_ASSERT(smalto_checklist_verdict(list) == SMALTO_SAFE);
    const smalto_size *size = smalto_checklist_size(list);
    CU_ASSERT(size->states == 3 && size->choices == 4 && size->transitions == 6);
    const smalto_answer *first = smalto_checklist_answer(list, 0);
    const smalto_answer *second = smalto_checklist_answer(list, 1);
    smalto_bounds states[3];
    CU_ASSERT(smalto_answer_read(first, 0, 9, states) == 3 && encloses(states[0], 0.5, 1e-6) &&
              states[1].lower == 1 && states[2].upper == 0);
    CU_ASSERT(smalto_answer_read(first, 2, 9, states) == 1 && states[0].upper == 0 &&
              smalto_answer_read(first, 4, 1, states) == 0);
    CU_ASSERT(encloses(smalto_answer_initial(second), 0.25, 1e-6) &&
              smalto_answer_read(second, 0, 3, states) == 0);
    CU_ASSERT(smalto_answer_name(first) == NULL && strcmp(smalto_answer_name(second), "low") == 0);
    CU_ASSERT_STRING_EQUAL(smalto_answer_property(second), "Pmin=? [ F \"fail\" ]");
    CU_ASSERT(strstr(smalto_checklist_text(list), "true, with probability") != NULL);
    CHECK_MEMBER(smalto_checklist_summary(list), "result", "\"true\"");
    CU_ASSERT(strstr(test_read(test_path("v.csv")), "\n1,1,1\n") != NULL &&
              strstr(test_read(test_path("s.csv")), "\n0,0,1,") != NULL);
    smalto_checklist_free(list);

    REQUIRE(smalto_options_set(options, "property", "P<=0.4 [ F \"fail\" ]", NULL) == SMALTO_OK);
    REQUIRE(smalto_check_file(&list, path, options, NULL) == SMALTO_OK);
    CU_ASSERT(smalto_checklist_verdict(list) == SMALTO_UNSAFE);
    smalto_checklist_free(list);
    smalto_options_free(options);

    options = OPTIONS(NULL, "property", more);
    REQUIRE(smalto_check_file(&list, path, options, NULL) == SMALTO_OK);
    CU_ASSERT(smalto_checklist_verdict(list) == SMALTO_UNDECIDED);
    smalto_checklist_free(list);
    smalto_options_free(options);
    CHECK_REFUSED(smalto_check_file(&list, path, NULL, &error), "option property");
}

TEST(library_files, one_check_writes_its_tables_but_over_no_input)
{
    smalto_markov *loaded = NULL;
    REQUIRE(smalto_markov_load(&loaded, write_process(), NULL) == SMALTO_OK);
    smalto_options *options = OPTIONS("check", "strategy", test_path("m.lab"));
    smalto_answer *answer = NULL;
    const char *const text = "Pmin=? [ F \"fail\" ]";
    CHECK_REFUSED(smalto_check(&answer, loaded, text, options, &error), "a part of the model");
    REQUIRE(smalto_options_set(options, "strategy", test_path("s.csv"), NULL) == SMALTO_OK);
    REQUIRE(smalto_check(&answer, loaded, text, options, NULL) == SMALTO_OK);
    CU_ASSERT(strstr(test_read(test_path("s.csv")), "\n0,0,0,") != NULL);
    smalto_answer_free(answer);
    smalto_options_free(options);
    smalto_markov_free(loaded);
}
