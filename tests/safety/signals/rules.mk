# Hosts that end, fork and lose their files in every way, and a file system that hangs.

SIGNALS := $(BUILD)/safety/signals
SIGNALS_HOSTS := $(addprefix $(SIGNALS)/,endings chains exec lineage outputs held_lock woken)

$(SIGNALS_HOSTS): private PROGRAM_LINK = $(SIM_DRIVER)
$(SIGNALS)/libhang.so: private PROGRAM_FLAGS = -shared

$(SIGNALS_HOSTS): $(SIGNALS)/%: tests/safety/signals/%.c tests/support/host.h \
    tests/support/case.h $(CUDA_HEADERS) | sim
	$(build_program)
$(SIGNALS)/counter-static: private PROGRAM_FLAGS = -static
$(SIGNALS)/counter $(SIGNALS)/counter-static: tests/safety/signals/counter.c
	$(build_program)
$(SIGNALS)/libhang.so: tests/safety/signals/hang.c
	$(build_program)

.PHONY: signal-programs
signal-programs: $(SIGNALS_HOSTS) $(addprefix $(SIGNALS)/,libhang.so counter counter-static)
quick-programs: signal-programs
