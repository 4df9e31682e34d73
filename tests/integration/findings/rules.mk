FINDINGS := $(BUILD)/integration/findings

.PHONY: finding-programs
finding-programs: $(addprefix $(FINDINGS)/,causes faults full_card full_runtime searches libextension.so libcublas-own.so)

$(FINDINGS)/full_runtime: $(SIM)/libcudart.so.13
$(addprefix $(FINDINGS)/,causes faults full_card full_runtime searches): $(FINDINGS)/%: tests/integration/findings/%.c \
    tests/support/case.h $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -o $@ $(filter-out %.h,$^) -ldl -pthread

$(FINDINGS)/libextension.so $(FINDINGS)/libcublas-own.so: tests/integration/findings/extension.c $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -fPIC -shared -o $@ $^
