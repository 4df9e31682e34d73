# Holds the library's own declarations of CUDA's ABI against NVIDIA's headers.

.PHONY: abi-programs
abi-programs: $(addprefix $(BUILD)/integration/cuda_abi/,ours nvidia signatures.o)

ABI_SOURCES := $(wildcard $(addprefix shim/vendors/cuda/,abi.h constants.h formats.h functions.h))

$(BUILD)/integration/cuda_abi/ours: tests/integration/cuda_abi/facts.c $(ABI_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) -o $@ $<

$(BUILD)/integration/cuda_abi/nvidia: tests/integration/cuda_abi/facts.c $(ABI_SOURCES) $(NEWEST_CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(NEWEST_CUDA_CFLAGS) -DFROM_NVIDIA -o $@ $<

$(BUILD)/integration/cuda_abi/signatures.o: tests/integration/cuda_abi/signatures.c $(ABI_SOURCES) $(NEWEST_CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(NEWEST_CUDA_CFLAGS) -c -o $@ $<
