CARD_PROGRAMS := $(patsubst tests/card/%.c,$(BUILD)/card/%,$(wildcard tests/card/*.c))

.PHONY: card-programs
quick-programs: card-programs
card-programs: $(CARD_PROGRAMS)

$(CARD_PROGRAMS): $(BUILD)/card/%: tests/card/%.c tests/e2e/programs/case.h tests/sim/sim.h | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O0 -g -o $@ $< $(SIM)/libcuda.so.1 -ldl
