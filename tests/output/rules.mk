# Hosts that redirect their streams, fill their disks and give up their rights.

OUTPUT_TESTS := $(BUILD)/output
OUTPUT_HOSTS := $(addprefix $(OUTPUT_TESTS)/,streams disks endings sites)

$(OUTPUT_HOSTS): private E2E_LINK = $(BUILD)/sim/libcuda.so.1
$(OUTPUT_TESTS)/libquota.so: private E2E_FLAGS = -shared

$(OUTPUT_HOSTS): $(OUTPUT_TESTS)/%: tests/output/%.c tests/safety/signals/host.h \
    tests/e2e/programs/case.h shim/memtrack.h $(CUDA_HEADERS) | sim
	$(e2e_build)
$(OUTPUT_TESTS)/libquota.so: tests/output/quota.c
	$(e2e_build)

.PHONY: output-programs
output-programs: $(OUTPUT_HOSTS) $(OUTPUT_TESTS)/libquota.so
quick-programs: output-programs
