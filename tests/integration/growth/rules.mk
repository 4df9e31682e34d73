.PHONY: growth-programs
growth-programs: $(BUILD)/integration/growth/loops

$(BUILD)/integration/growth/loops: tests/integration/growth/loops.c tests/support/case.h $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -o $@ $(filter-out %.h,$^) -ldl -pthread
