FINDINGS := $(BUILD)/findings

.PHONY: finding-programs
finding-programs: $(addprefix $(FINDINGS)/,faults full_card full_runtime searches libextension.so libcublas-own.so)

$(FINDINGS)/full_runtime: $(SIM)/libcudart.so.13
$(addprefix $(FINDINGS)/,faults full_card full_runtime searches): $(FINDINGS)/%: tests/findings/%.c \
    tests/e2e/programs/case.h $(SIM)/libcuda.so.1
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -o $@ $(filter-out %.h,$^) -ldl -pthread

$(FINDINGS)/libextension.so $(FINDINGS)/libcublas-own.so: tests/findings/extension.c $(SIM)/libcuda.so.1
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -fPIC -shared -o $@ $^
