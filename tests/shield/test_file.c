/* The shield file: its meaning, its refusals and its place in a model's identity. */
#include <string.h>

#include "base/array.h"
#include "model/toy.h"
#include "system/identity.h"
#include "system/shield.h"

#define HOLD "'faults': [{'kind': 'hold', 'first': 'stay', 'probability': 0.25}]"
#define HEAD "{'inputs': ['x'], 'actions': ['stay', 'up', 'down'], "
#define REGION(members) HEAD "'regions': [{" members "}]}"

enum {
    STAY,
    UP,
    DOWN
};

TEST(shield_file, format_1_keeps_its_meaning)
{
    static const struct {
        double x, held;
        size_t step, chosen, taken;
    } cases[] = {{0.99, -1, 0, UP, UP},  {1, -1, 0, DOWN, UP},    {1.5, -1, 9, STAY, STAY},
                 {1.5, -1, 0, DOWN, UP}, {1.51, -1, 2, UP, DOWN}, {1e300, -1, 0, STAY, DOWN},
                 {1.51, -1, 3, UP, UP},  {-1, DOWN, 7, UP, STAY}, {-5, DOWN, 7, DOWN, DOWN},
                 {-5, UP, 7, UP, UP}};
    model *loop = toy_load(HOLD, &(model_overrides){.shield = "tests/stored/shield-1/shield.json"});
    CU_ASSERT(loop->timed);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double state[] = {cases[i].x, cases[i].held, 0};
        const size_t region = shield_find(loop->shield, state, cases[i].step);
        CHECK(shield_apply(loop->shield, region, cases[i].chosen) == cases[i].taken, "case %zu", i);
    }
    model_free(loop);
}

static void expect_refusal(const char *members, const char *message)
{
    model *loop = NULL;
    smalto_error error = {0};
    const smalto_status status = model_load(&loop, toy_file(members), NULL, &error);
    CHECK(status == SMALTO_ERR_INPUT && strstr(error.message, message) != NULL,
          "expected \"%s\", but got \"%s\"", message, error.message);
    model_free(loop);
}

TEST(shield_file, refusals_name_the_cause)
{
    static const char *const cases[][2] = {
        {"", "s.json"},
        {"[]", "expected an object"},
        {HEAD "'regions': [{'box': {}, 'allow': ['up']}", "s.json:1:"},
        {"{'format': 2, 'novel': 1}", "later format"},
        {"{'format': 0}", "no such format"},
        {HEAD "'region': []}", "did you mean \"regions\""},
        {"{'inputs': ['x'], 'regions': []}", "\"actions\" is missing"},
        {"{'inputs': ['speed']}", "unknown variable \"speed\"; if the model has changed"},
        {"{'inputs': ['x', 'x']}", "listed twice"},
        {"{'inputs': [], 'actions': ['stay', 'up']}", "2 of the model's 3 actions"},
        {"{'inputs': [], 'actions': ['stay', 'up', 'sideways']}", "unknown action \"sideways\""},
        {REGION("'box': {}, 'allow': []"), "no action is allowed"},
        {REGION("'box': {'speed': [0, 1]}, 'allow': ['up']"), "list it under \"inputs\""},
        {REGION("'box': {'x': [1, 0]}, 'allow': ['up']"), "the range is empty"},
        {REGION("'box': {'x': [1]}, 'allow': ['up']"), "expected [lo, hi]"},
        {REGION("'box': {'x': [0, 'pi']}, 'allow': ['up']"), "expected a number"},
        {REGION("'box': {}, 'step': [0, 1], 'allow': ['up']"), "did you mean \"steps\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        toy_save("s.json", cases[i][0]);
        expect_refusal("'shield': 's.json'", cases[i][1]);
    }
    expect_refusal("'shield': 'absent.json'", "absent.json");
    expect_refusal("'shield': 1", "expected text");
    expect_refusal("'shield': 's.json', " TOY_CONTROLS("x"), "has continuous controls");
}

TEST(shield_file, every_truncation_is_refused)
{
    const char *text = test_read("tests/stored/shield-1/shield.json");
    REQUIRE(text != NULL);
    const char *path = toy_file(HOLD ", 'shield': 's.json'");
    for (size_t size = 0; text + size <= strrchr(text, '}'); size++) {
        test_write_bytes("s.json", text, size);
        model *loop = NULL;
        CHECK(model_load(&loop, path, NULL, NULL) == SMALTO_ERR_INPUT, "%zu bytes loaded", size);
        model_free(loop);
    }
}

TEST(shield_file, the_identity_follows_the_shields_bytes)
{
    char hashes[3][SHA256_TEXT_SIZE];
    packet message = {0};
    for (size_t i = 0; i < 3; i++) {
        const char *path = toy_save("s.json", i == 1 ? REGION("'box': {}, 'allow': ['up']")
                                                     : REGION("'box': {}, 'allow': ['down']"));
        model *loop = toy_load("'threshold': 0", &(model_overrides){.shield = i > 0 ? path : NULL});
        REQUIRE(identity_of_files(hashes[i], loop));
        if (i > 0) {
            identity_pack(&message, loop);
        }
        model_free(loop);
    }
    CU_ASSERT(strcmp(hashes[0], hashes[1]) != 0 && strcmp(hashes[1], hashes[2]) != 0);
    model *loop = NULL;
    CU_ASSERT(identity_load(&loop, &message, NULL) == SMALTO_ERR_INPUT);
    CU_ASSERT(identity_load(&loop, &message, NULL) == SMALTO_OK && loop->shield != NULL);
    model_free(loop);
    packet_free(&message);
}

TEST(shield_file, an_end_keeps_its_double_or_all_its_digits)
{
    const struct {
        const char *ends;
        interval held;
    } cases[] = {
        {"0.1, 0.3", {0.1, 0.3}},
        {"0.29999999999999999, 5.6843418860808020", {0.3, 5.684341886080802}},
        {"5.684341886080802e-14, 0.1000000000000000055511151231257827", {0x1p-44, 0.1}},
        {"1.00000000000000000001, '1.99999999999999999999'", {step_up(1.0), step_down(2.0)}},
        {"0.99999999999999999999, 10.0000000000000000001", {1.0, 10.0}},
        {"-0.99999999999999999999, -1e-400", {step_up(-1.0), -DBL_TRUE_MIN}},
        {"9007199254740993, 9007199254740995", {0x1p53 + 2.0, 0x1p53 + 2.0}},
        {"-0.0, 0e5", {0.0, 0.0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        (void)snprintf(text, sizeof text,
                       REGION("'box': {'x': [%s]}, 'steps': null, 'allow': ['up']"), cases[i].ends);
        model *loop = toy_load("", &(model_overrides){.shield = toy_save("s.json", text)});
        const interval side = loop->shield->boxes[0];
        CHECK(side.lo == cases[i].held.lo && side.hi == cases[i].held.hi, "%s gave %a and %a",
              cases[i].ends, side.lo, side.hi);
        model_free(loop);
    }
}
