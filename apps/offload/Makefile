# From an empty folder:  make -f PATH/Makefile FC=amdflang FFLAGS="-O2 -fopenmp --offload-arch=gfx942 -DUNIFIED"
VPATH := $(dir $(lastword $(MAKEFILE_LIST)))
FFLAGS ?= -O2 -fopenmp
PROGRAMS := saxpy vecadd reduction reduction_scalars device_routine derived_types jacobi

all: $(PROGRAMS)

$(PROGRAMS): %: %.o exercise.o
	$(FC) $(FFLAGS) $^ $(LDFLAGS) -o $@

%.o: %.F90 memory.h
	$(FC) $(FFLAGS) -I$(VPATH) -c $< -o $@

$(PROGRAMS:=.o): exercise.o
device_routine device_routine.o: polynomial.o

.PHONY: all
