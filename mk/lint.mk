# `make format` lays the C code out; `make lint` checks it. TIDY=FILES narrows clang-tidy's part.
C_FILES = $(shell find $(wildcard src include tests bench examples) -name '*.[ch]' | sort)
TIDY ?= $(filter %.c,$(C_FILES))

.PHONY: format lint tidy
format:
	clang-format -i $(C_FILES)

lint: tidy
	clang-format --dry-run --Werror $(C_FILES)

.SECONDEXPANSION:
tidy: $$(GENERATED)
	printf '%s\n' $(TIDY) | xargs -P "$$(nproc)" -I FILE clang-tidy --quiet FILE -- \
		$(SMALTO_CPPFLAGS) $(mpi_flags) -Itests -std=c11 -fopenmp $(WARNINGS)
