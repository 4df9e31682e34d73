# Libraries that a process has loaded before it starts tracking.

LATE := $(BUILD)/integration/late_start
LATE_LIBRARIES := $(patsubst %,$(LATE)/%.so,no_mprotect thread_local tidy)

$(LATE)/tidy.so: private PROGRAM_LINK = $(SIM_DRIVER)
$(LATE_LIBRARIES): private PROGRAM_FLAGS = -shared
$(LATE_LIBRARIES): $(LATE)/%.so: tests/integration/late_start/%.c tests/support/case.h $(CUDA_HEADERS) | sim
	$(build_program)

$(LATE)/starter: tests/integration/late_start/starter.c
	$(build_program)

quick-programs: $(LATE_LIBRARIES) $(LATE)/starter
