#include "api/common.h"

#include "analysis/verify_memory.h"

#define QUOTE(x) #x
#define QUOTE_VALUE(x) QUOTE(x)

const option common_options[COMMON_COUNT] = {
    [COMMON_HORIZON] = {"horizon", "K",
                        "Run for K steps, or for ever with inf, instead of the model's horizon.",
                        .kind = OPTION_TEXT},
    [COMMON_THRESHOLD] = {"threshold", "P",
                          "The largest acceptable probability of failure, instead of the model's.",
                          .kind = OPTION_TEXT},
    [COMMON_SET] = {"set", "NAME=VALUE", "Change a constant of the model.", .kind = OPTION_TEXT,
                    .repeats = true},
    [COMMON_INITIAL] = {"initial", "NAME=LO:HI",
                        "Change a variable's initial range, or fix it with NAME=VALUE.",
                        .kind = OPTION_TEXT, .repeats = true},
    [COMMON_NETWORK] = {"network", "FILE", "Use this network instead of the model's.",
                        .kind = OPTION_FILE},
    [COMMON_NETWORK_DIR] = {"network-dir", "DIR", "Look for the model's networks in this folder.",
                            .kind = OPTION_FOLDER},
    [COMMON_SHIELD] = {"shield", "FILE",
                       "Put this shield behind the controller, instead of the model's.",
                       .kind = OPTION_FILE},
    [COMMON_METHOD] = {"method", "auto|partition|unroll",
                       "How to abstract the loop: partition suits long horizons in few dimensions, "
                       "unroll suits short horizons in many, and auto tries both.",
                       .fallback = "auto", .kind = OPTION_CHOICE},
    [COMMON_AIM] = {"aim", "map|gap|worst|verdict",
                    "What to bring down to the precision: the undecided share of the starts (map), "
                    "the mean of upper - lower (gap), or the bracket on the largest probability "
                    "(worst). With verdict, refine until the model is proved safe or unsafe.",
                    .fallback = "map", .kind = OPTION_CHOICE},
    [COMMON_PRECISION] = {"precision", "E",
                          "Stop once the aim is met this closely. The default is 0.001, and 0.0001 "
                          "for the aim worst. With no limit given either, verify's map may stop at "
                          "0.001 for every 10,000 cells.",
                          .most = 1, .kind = OPTION_NUMBER},
    [COMMON_WORK] = {"work", "W",
                     "Stop after this much work, in units of about a second of one thread. Unlike "
                     "--time, it gives the same result on every run. The default is 20 unless "
                     "--time or --max-cells is given.",
                     .most = VERIFY_MOST_SECONDS, .kind = OPTION_NUMBER, .above = true},
    [COMMON_TIME] = {"time", "SECONDS", "Stop after this long, with the results so far.",
                     .most = VERIFY_MOST_SECONDS, .kind = OPTION_NUMBER, .above = true},
    [COMMON_MEMORY] = {"memory", "SIZE",
                       "Stop before using more memory than this, such as 500M or 4G. The default "
                       "is half of what the machine allows.",
                       .least = VERIFY_LEAST_BYTES, .kind = OPTION_BYTES},
    [COMMON_MAX_CELLS] = {"max-cells", "N", "Stop before holding more cells than this.", .least = 1,
                          .kind = OPTION_WHOLE},
    [COMMON_THREADS] =
        {"threads", "N",
         "Use this many threads, which changes no result. The default is one for each processor.",
         .least = 1, .most = VERIFY_MOST_THREADS, .kind = OPTION_WHOLE},
    [COMMON_FORMAT] = {"format", "prism|prism-language|drn",
                       "Export PRISM's explicit files, the PRISM language, or Storm's DRN.",
                       "prism", .kind = OPTION_CHOICE},
    [COMMON_FLAT] =
        {"flat", NULL,
         "Export the classic interval MDP, with one state for each cell. Its bounds are "
         "looser.",
         .kind = OPTION_FLAG},
    [COMMON_MAX_TRANSITIONS] = {"max-transitions", "N", "Refuse to export a larger model.",
                                QUOTE_VALUE(EXPORT_DEFAULT_TRANSITIONS), .least = 1, .most = 2e9,
                                .kind = OPTION_WHOLE},
    [COMMON_OUT] = {"out", "DIR",
                    "Write the results into this folder, which is made if it is missing.",
                    .kind = OPTION_FOLDER},
    [COMMON_REQUIRE_SAFE] = {"require-safe", NULL,
                             "Exit with status 1 if the model is unsafe, and 4 if it stays "
                             "undecided. Implies --aim verdict.",
                             .kind = OPTION_FLAG},
    [COMMON_JSON] = {"json", NULL, "Print one JSON object instead of text.", .kind = OPTION_FLAG},
    [COMMON_QUIET] = {"quiet", NULL, "Show no progress and no warnings.", .kind = OPTION_FLAG},
};

model_overrides common_overrides(const option_value given[COMMON_COUNT])
{
    return (model_overrides){.horizon = given[COMMON_HORIZON].text,
                             .threshold = given[COMMON_THRESHOLD].text,
                             .set = given[COMMON_SET].texts,
                             .set_count = given[COMMON_SET].count,
                             .initial = given[COMMON_INITIAL].texts,
                             .initial_count = given[COMMON_INITIAL].count,
                             .network = given[COMMON_NETWORK].text,
                             .network_dir = given[COMMON_NETWORK_DIR].text,
                             .shield = given[COMMON_SHIELD].text,
                             .most_bytes =
                                 verify_loading_bytes((size_t)given[COMMON_MEMORY].whole)};
}

analysis_options common_verify_options(const option_value given[COMMON_COUNT])
{
    const bool implied = given[COMMON_REQUIRE_SAFE].count > 0 && given[COMMON_AIM].count == 0;
    return (analysis_options){.method = method_named(given[COMMON_METHOD].text),
                              .aim = implied ? AIM_VERDICT : (aim)given[COMMON_AIM].whole,
                              .has_precision = given[COMMON_PRECISION].count > 0,
                              .precision = given[COMMON_PRECISION].number,
                              .work = given[COMMON_WORK].number,
                              .time = given[COMMON_TIME].number,
                              .max_cells = (size_t)given[COMMON_MAX_CELLS].whole,
                              .memory = (size_t)given[COMMON_MEMORY].whole,
                              .threads = (int)given[COMMON_THREADS].whole};
}

export_options common_export_options(const option_value given[COMMON_COUNT])
{
    return (export_options){.format = (export_format)given[COMMON_FORMAT].whole,
                            .flat = given[COMMON_FLAT].count > 0,
                            .most_transitions = (size_t)given[COMMON_MAX_TRANSITIONS].whole};
}
