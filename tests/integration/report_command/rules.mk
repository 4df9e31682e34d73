# What the tests of the command run. `job-moved` is `job` with other lines, addresses and build id.

COMMAND_TESTS := $(BUILD)/integration/report_command
COMMAND_JOBS := $(COMMAND_TESTS)/job $(COMMAND_TESTS)/job-moved

.PHONY: command-programs
command-programs: $(COMMAND_JOBS) $(COMMAND_TESTS)/ticks $(COMMAND_TESTS)/libdw_abi.o $(BUILD)/integration/cuda_calls/lookups

$(COMMAND_JOBS): tests/integration/report_command/programs/job.c tests/support/case.h $(CUDA_HEADERS) | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g $(if $(findstring moved,$(@F)),-DMOVED -no-pie) -o $@ $< \
	    -Wl,--build-id,-rpath-link,$(SIM) $(SIM_DRIVER) -ldl

$(COMMAND_TESTS)/libdw_abi.o: tests/integration/report_command/programs/libdw_abi.c tools/common/libdw_abi.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -c -o $@ $<

$(COMMAND_TESTS)/ticks: $(BUILD)/obj/tests/integration/report_command/programs/ticks.c.o \
		$(TRACE_WRITER)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

-include $(wildcard $(BUILD)/obj/tests/integration/report_command/programs/*.d)
