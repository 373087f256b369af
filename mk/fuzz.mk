# `make fuzz` runs each libFuzzer target of tests/fuzz/targets under ASan and UBSan; it needs clang.
# FUZZ=NAME picks one. The corpus grows in $(BUILD)/fuzz/corpus, and failing inputs land beside it.
FUZZ ?= $(sort $(basename $(notdir $(wildcard tests/fuzz/targets/*.c))))
FUZZ_OPTIONS ?= -max_total_time=60
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: fuzz
fuzz: | $(EARLIER_GOALS)
	@$(MAKE) $(IN_PARALLEL) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ:%=$(BUILD)/fuzz/fuzzers/%)
	@set -e; for name in $(FUZZ); do \
		echo "Fuzzing $$name"; \
		corpus=$(BUILD)/fuzz/corpus/$$name; \
		mkdir -p $$corpus; \
		if [ -d tests/fuzz/seeds/$$name ]; then cp tests/fuzz/seeds/$$name/* $$corpus; fi; \
		$(BUILD)/fuzz/fuzzers/$$name -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
			-artifact_prefix=$$corpus- $(FUZZ_OPTIONS) $$corpus; \
	done

$(BUILD)/fuzzers/%: tests/fuzz/targets/%.c $(BUILD)/libsmalto-internal.a
	@mkdir -p $(@D)
	$(CC) $(SMALTO_CPPFLAGS) -Itests $(SMALTO_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ \
		$(SMALTO_LIBS)
