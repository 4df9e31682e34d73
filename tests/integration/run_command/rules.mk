# The faulty libraries that `memtrack doctor` must find out.

FAULTY_LIBRARIES := $(BUILD)/integration/run_command/miscounting.so $(BUILD)/integration/run_command/still/libnvidia-ml.so.1
command-programs: $(FAULTY_LIBRARIES)

$(BUILD)/integration/run_command/miscounting.so: tests/integration/run_command/faulty/miscounting.c shim/memtrack.h tools/simulator/sim.h
$(BUILD)/integration/run_command/still/libnvidia-ml.so.1: tests/integration/run_command/faulty/still_nvml.c
$(FAULTY_LIBRARIES):
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -Wno-unused-parameter -shared -fPIC -o $@ $(filter %.c,$^) -ldl
