# The programs that test NVML and NVTX, built against NVIDIA's headers for both.

NVML_TESTS := $(BUILD)/integration/nvml

.PHONY: nvml-programs
nvml-programs: sim $(addprefix $(NVML_TESTS)/,abi.o causes container endings sampled ranges)

$(NVML_TESTS)/abi.o: tests/integration/nvml/abi.c $(wildcard shim/vendors/cuda/nv*/abi.h) $(NVML_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(NVML_CFLAGS) -c -o $@ $<

$(addprefix $(NVML_TESTS)/,causes container endings sampled ranges): $(NVML_TESTS)/%: tests/integration/nvml/%.c \
		tests/integration/nvml/watched.h tests/support/case.h tools/simulator/sim.h $(NVML_HEADERS) | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(NVML_CFLAGS) $(CFLAGS) -o $@ $< $(SIM_DRIVER) \
	    -pthread -ldl
