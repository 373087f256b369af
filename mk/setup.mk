# `make setup` installs the system packages that Smalto needs; `make demo` shows what it does.
SYSTEM_PACKAGES := gcc libc6-dev pkg-config libgsl-dev libcjson-dev libprotobuf-c-dev \
	protobuf-c-compiler libcairo2-dev nettle-dev libicu-dev fonts-dejavu-core libcunit1-dev \
	libmpfr-dev

.PHONY: setup demo
setup:
	@sh scripts/install-packages.sh $(SYSTEM_PACKAGES) $(if $(filter 1,$(MPI)),mpi-default-dev mpi-default-bin)

demo: | $(EARLIER_GOALS)
	@$(MAKE) $(IN_PARALLEL) all
	$(BUILD)/smalto verify models/pendulum.json --out $(BUILD)/demo
