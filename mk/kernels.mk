# GCC warns of passing vectors that are wider than the processor's. None leaves this file.
$(BUILD)/tests/policy/wide_kernels.o: private SMALTO_CFLAGS += -Wno-psabi
