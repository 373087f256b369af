# `make bench` prints a table for each script in bench/; BENCH=NAME picks one. A script whose name
# starts with an underscore is a module that the others share.
BENCH ?= [!_]*

.PHONY: bench
bench: | $(EARLIER_GOALS)
	@$(MAKE) $(IN_PARALLEL) all
	@sh scripts/run-scripts.sh $(BUILD) $(REFERENCE) $(sort $(wildcard $(BENCH:%=bench/%.py)))
