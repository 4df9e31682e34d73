# The stress test and the bounds on memory. TEST_SOAK=1 gives both their full sizes.

STRESS := $(BUILD)/safety/stress

.PHONY: stress-programs stress-soak
stress-programs: $(addprefix $(STRESS)/,stress bounds libmappings.so) \
    $(patsubst %,$(BUILD)/integration/cuda_calls/plugin-%.so,12 13 static)
framework-programs: stress-programs
soak: stress-soak

stress-soak: all framework-programs
	TEST_SOAK=1 TEST_BUILD=$(BUILD) scripts/pytest -q -rP -n 2 tests/safety/stress

$(STRESS)/stress: $(addprefix tests/safety/stress/,stress.c driver.c host.c stress.h)
$(STRESS)/bounds: tests/safety/stress/bounds.c

$(STRESS)/stress $(STRESS)/bounds: tests/support/case.h shim/memtrack.h $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(SIM_DRIVER) -pthread -ldl

$(STRESS)/libmappings.so: tests/safety/stress/mappings.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -shared -o $@ $<
