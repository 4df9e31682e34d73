# Hosts that hold the loader's locks, and libraries that are loaded so as to go round a preload.

LOADER := $(BUILD)/safety/loader
LOADER_LIBRARIES := $(patsubst %,$(LOADER)/apart-%.so,lazy now no-plt no-start-files dependency)
LOADER_HOSTS := $(addprefix $(LOADER)/,late_jam locks opener sandboxed scarce_threads wrapped_dlopen wrapped_threads)
LOADER_ALL := $(LOADER_HOSTS) $(LOADER)/late_jam-wrapped $(LOADER_LIBRARIES) $(LOADER)/dependent.so

$(LOADER_ALL): tests/support/case.h tests/support/list_lock.h $(CUDA_HEADERS) | sim
$(filter-out %/opener %/dependent.so,$(LOADER_ALL)): private PROGRAM_LINK = $(SIM_DRIVER)
$(LOADER)/apart-%.so: private PROGRAM_FLAGS = -shared $(apart_flags_$*)
apart_flags_now := -Wl,-z,now,-z,relro
apart_flags_no-plt := -fno-plt
apart_flags_no-start-files := -nostartfiles

$(LOADER_HOSTS): $(LOADER)/%: tests/safety/loader/%.c
	$(build_program)
$(LOADER)/late_jam-wrapped: private PROGRAM_FLAGS = -DWRAPPED
$(LOADER)/late_jam-wrapped: tests/safety/loader/late_jam.c
	$(build_program)
$(LOADER_LIBRARIES): $(LOADER)/apart-%.so: tests/safety/loader/apart.c
	$(build_program)
$(LOADER)/dependent.so: $(LOADER)/apart-dependency.so
	$(CC) -shared -o $@ -Wl,--no-as-needed,-rpath,'$$ORIGIN' -L$(@D) -l:$(<F)

.PHONY: loader-programs
loader-programs: $(LOADER_ALL)
quick-programs: loader-programs
