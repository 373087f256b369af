# Each src/cli/command_NAME.c is a command. The list is rewritten only when it changes.
COMMANDS := $(sort $(patsubst src/cli/command_%.c,%,$(wildcard src/cli/command_*.c)))
COMMAND_LIST := $(BUILD)/generated/command_list.h
GENERATED += $(COMMAND_LIST)

$(COMMAND_LIST): always
	@mkdir -p $(@D)
	@for name in $(COMMANDS); do echo "COMMAND($$name)"; done > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/src/cli/catalogue.o: $(COMMAND_LIST)
