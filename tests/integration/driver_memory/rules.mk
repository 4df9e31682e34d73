DRIVER_MEMORY_PROGRAMS := $(patsubst tests/integration/driver_memory/%.c,$(BUILD)/integration/driver_memory/%,$(wildcard tests/integration/driver_memory/*.c))

.PHONY: driver-memory-programs
quick-programs: driver-memory-programs
driver-memory-programs: $(DRIVER_MEMORY_PROGRAMS)

$(DRIVER_MEMORY_PROGRAMS): $(BUILD)/integration/driver_memory/%: tests/integration/driver_memory/%.c tests/support/case.h tools/simulator/sim.h | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -o $@ $< $(SIM_DRIVER) -ldl
