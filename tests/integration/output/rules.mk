# Hosts that redirect their streams, fill their disks and give up their rights.

OUTPUT_TESTS := $(BUILD)/integration/output
OUTPUT_HOSTS := $(addprefix $(OUTPUT_TESTS)/,streams disks endings sites)

$(OUTPUT_HOSTS): private PROGRAM_LINK = $(SIM_DRIVER)
$(OUTPUT_TESTS)/libquota.so: private PROGRAM_FLAGS = -shared

$(OUTPUT_HOSTS): $(OUTPUT_TESTS)/%: tests/integration/output/%.c tests/support/host.h \
    tests/support/case.h shim/memtrack.h $(CUDA_HEADERS) | sim
	$(build_program)
$(OUTPUT_TESTS)/libquota.so: tests/integration/output/quota.c
	$(build_program)

.PHONY: output-programs
output-programs: $(OUTPUT_HOSTS) $(OUTPUT_TESTS)/libquota.so
quick-programs: output-programs
