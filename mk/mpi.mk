# `make MPI=1` builds the program for mpirun or srun. MPI_PACKAGE is the MPI library's name for
# pkg-config; or set MPI_CFLAGS and MPI_LIBS. The library itself never uses MPI.
MPI_PACKAGE ?= mpi-c
MPI_CFLAGS ?= $(shell pkg-config --cflags $(MPI_PACKAGE))
MPI_LIBS ?= $(shell pkg-config --libs $(MPI_PACKAGE))
mpi_flags = $(patsubst -I%,-isystem %,$(MPI_CFLAGS))

ifeq ($(MPI),1)
PROGRAM_LIBS = $(MPI_LIBS)
$(BUILD)/src/cli/ranks/mpi.o: private SMALTO_CPPFLAGS += $(mpi_flags)
$(BUILD)/src/cli/ranks/mpi.o: $(BUILD)/mpi-flags
$(BUILD)/mpi-flags: export FLAGS = $(mpi_flags)
endif
