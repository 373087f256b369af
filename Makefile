# Builds build/smalto. The other targets are in mk/, one file for each job.
BUILD ?= build
CFLAGS ?= -O2 -g
REFERENCE ?= ../shared

PACKAGES := gsl libcjson libprotobuf-c cairo nettle icu-uc
TEST_PACKAGES := cunit mpfr
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla

# Expanded on use, so that `make setup test` sees the packages that `setup` has just installed.
package_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
SMALTO_CPPFLAGS = -D_XOPEN_SOURCE=700 -Iinclude -Isrc -isystem $(BUILD)/generated \
	$(package_flags) $(CPPFLAGS)
# The rounding analysis counts one rounding for each operation as written: the last two flags
# keep that true whatever CFLAGS holds.
SMALTO_CFLAGS = -std=c11 -fopenmp -fPIC -fvisibility=hidden $(WARNINGS) $(CFLAGS) \
	-fno-fast-math -ffp-contract=off -fno-math-errno
# These cannot be taken back: some link in code that flushes subnormal numbers in every thread.
UNSAFE_MATHS := $(filter -Ofast -ffast-math -funsafe-math-optimizations -fassociative-math \
	-freciprocal-math -ffinite-math-only -fno-signed-zeros -fno-honor-nans -fno-honor-infinities \
	-fapprox-func -ffp-model=fast -ffp-model=aggressive -mdaz-ftz -fdenormal-fp-math=p%, \
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(LDLIBS))
ifneq ($(UNSAFE_MATHS),)
$(error The bounds would not hold with $(UNSAFE_MATHS); build without it)
endif
SMALTO_LIBS = $(shell pkg-config --libs $(PACKAGES)) -lm $(LDLIBS)

CLI_SOURCES := $(wildcard src/cli/*.c) src/cli/ranks/$(if $(filter 1,$(MPI)),mpi,alone).c
LIBRARY_SOURCES := $(filter-out src/cli/%,$(wildcard src/*/*.c src/*/*/*.c src/*/*/*/*.c))
TEST_SOURCES := $(filter-out tests/steering/%,$(wildcard tests/*/*.c))
CLI_OBJECTS := $(CLI_SOURCES:%.c=$(BUILD)/%.o)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
# Headers that must be generated before anything compiles; files in mk/ add to it.
GENERATED :=

# A long command shows as a word and its target, unless V=1 is set.
brief = $(if $(V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo '$1 $@';))

.PHONY: all clean
all: $(BUILD)/smalto

include $(wildcard mk/*.mk)

# The program links the library that is installed, in which only the public names can be seen.
$(BUILD)/smalto: $(CLI_OBJECTS) $(BUILD)/libsmalto.a $(BUILD)/link-flags
	$(call brief,link) $(CC) $(SMALTO_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(SMALTO_LIBS) $(PROGRAM_LIBS)

$(BUILD)/libsmalto-internal.a: $(LIBRARY_OBJECTS)
	@$(RM) $@
	$(call brief,archive) $(AR) qcs $@ $^

$(BUILD)/tests/run: $(TEST_OBJECTS) $(BUILD)/libsmalto-internal.a $(BUILD)/link-flags
	$(call brief,link) $(CC) $(SMALTO_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) \
		$(shell pkg-config --libs $(TEST_PACKAGES)) $(SMALTO_LIBS)

$(BUILD)/tests/%.o: private SMALTO_CPPFLAGS += -Itests

$(BUILD)/%.o: %.c $(BUILD)/compile-flags $(MAKEFILE_LIST) | $(GENERATED)
	@mkdir -p $(@D)
	$(call brief,compile) $(CC) $(SMALTO_CPPFLAGS) $(SMALTO_CFLAGS) -MMD -MP -c -o $@ $<

# Each of these is rewritten only when the flags change, which builds again what they went into.
.PHONY: always
$(BUILD)/compile-flags: export FLAGS = $(CC) $(SMALTO_CPPFLAGS) $(SMALTO_CFLAGS)
$(BUILD)/link-flags: export FLAGS = $(LDFLAGS) $(SMALTO_LIBS) $(PROGRAM_LIBS) MPI=$(MPI)
$(BUILD)/compile-flags $(BUILD)/link-flags $(BUILD)/mpi-flags: always
	@mkdir -p $(@D)
	@printf '%s\n' "$$FLAGS" | cmp -s - $@ || printf '%s\n' "$$FLAGS" > $@

clean:
	$(RM) -r $(BUILD)

-include $(wildcard $(patsubst %.o,%.d,$(CLI_OBJECTS) $(LIBRARY_OBJECTS) $(TEST_OBJECTS) \
	$(STEERING_OBJECTS)))
