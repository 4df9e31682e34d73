# The programs that test the flight recorder.

KERNEL_LAUNCHES := $(BUILD)/integration/kernel_launches

.PHONY: kernel-launch-programs
kernel-launch-programs: sim $(KERNEL_LAUNCHES)/kernels $(KERNEL_LAUNCHES)/cost

$(KERNEL_LAUNCHES)/kernels $(KERNEL_LAUNCHES)/cost: $(KERNEL_LAUNCHES)/%: tests/integration/kernel_launches/%.c \
		tests/support/case.h tools/simulator/sim.h shim/memtrack.h | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -o $@ $< $(SIM_DRIVER) -pthread -ldl

# A driver whose launch does nothing, so that only the wrapper is timed.
$(KERNEL_LAUNCHES)/idle/libcuda.so.1: tests/integration/kernel_launches/idle.c $(CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -shared -Wl,-soname,$(@F) -o $@ $<

bench-programs: kernel-launch-programs $(KERNEL_LAUNCHES)/idle/libcuda.so.1
quick-programs: kernel-launch-programs
