# Hosts that end, fork and lose their files in every way, and a file system that hangs.

SIGNALS := $(BUILD)/safety/signals
SIGNALS_HOSTS := $(addprefix $(SIGNALS)/,endings chains exec lineage outputs held_lock woken)

$(SIGNALS_HOSTS): private E2E_LINK = $(BUILD)/sim/libcuda.so.1
$(SIGNALS)/libhang.so: private E2E_FLAGS = -shared

$(SIGNALS_HOSTS): $(SIGNALS)/%: tests/safety/signals/%.c tests/safety/signals/host.h \
    tests/e2e/programs/case.h $(CUDA_HEADERS) | sim
	$(e2e_build)
$(SIGNALS)/counter-static: private E2E_FLAGS = -static
$(SIGNALS)/counter $(SIGNALS)/counter-static: tests/safety/signals/counter.c
	$(e2e_build)
$(SIGNALS)/libhang.so: tests/safety/signals/hang.c
	$(e2e_build)

.PHONY: signal-programs
signal-programs: $(SIGNALS_HOSTS) $(addprefix $(SIGNALS)/,libhang.so counter counter-static)
quick-programs: signal-programs
