LIMIT_PROGRAM := $(BUILD)/integration/limit/capped

.PHONY: limit-programs
limit-programs: $(LIMIT_PROGRAM) $(BUILD)/integration/limit/libslow.so

$(LIMIT_PROGRAM): tests/integration/limit/capped.c tests/support/case.h $(CUDA_HEADERS) | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -o $@ $< \
	    $(SIM)/libcudart.so.12 $(SIM_DRIVER) -pthread -ldl

$(BUILD)/integration/limit/libslow.so: tests/integration/limit/slow.c tests/support/case.h $(CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -fPIC -shared -o $@ $< -ldl
