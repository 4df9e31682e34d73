# The faulty libraries that `memtrack doctor` must find out.

FAULTY_LIBRARIES := $(BUILD)/launch/miscounting.so $(BUILD)/launch/still/libnvidia-ml.so.1
command-programs: $(FAULTY_LIBRARIES)

$(BUILD)/launch/miscounting.so: tests/launch/faulty/miscounting.c shim/memtrack.h tests/sim/sim.h
$(BUILD)/launch/still/libnvidia-ml.so.1: tests/launch/faulty/still_nvml.c
$(FAULTY_LIBRARIES):
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -Wno-unused-parameter -shared -fPIC -o $@ $(filter %.c,$^) -ldl
