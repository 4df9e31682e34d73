# The programs that test NVML and NVTX, built against NVIDIA's headers for both.

NVML_TESTS := $(BUILD)/nvml

.PHONY: nvml-programs
nvml-programs: sim $(addprefix $(NVML_TESTS)/,abi.o causes container endings sampled ranges)

$(NVML_TESTS)/abi.o: tests/nvml/abi.c $(wildcard shim/vendors/cuda/nv*/abi.h) $(NVML_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(NVML_CFLAGS) -c -o $@ $<

$(addprefix $(NVML_TESTS)/,causes container endings sampled ranges): $(NVML_TESTS)/%: tests/nvml/%.c \
		tests/nvml/watched.h tests/e2e/programs/case.h tests/sim/sim.h $(NVML_HEADERS) | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(NVML_CFLAGS) $(CFLAGS) -o $@ $< $(SIM)/libcuda.so.1 \
	    -pthread -ldl
