# `make bench` prints each figure beside its target; BENCH_ONLY="replay merge" picks some.

BENCH := $(BUILD)/bench

.PHONY: bench bench-programs
bench-programs: all sim trace-programs $(BENCH)/stream $(BENCH)/measure

$(BENCH)/stream: $(TRACE_WRITER)
$(BENCH)/stream $(BENCH)/measure: $(BENCH)/%: $(BUILD)/obj/tests/bench/%.c.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

bench:
	@scripts/setup headers check nvidia torch hip paddle jax tensorflow llama mindspore peers browser
	@$(SUB_MAKE) -s bench-programs framework-programs
	TEST_BUILD=$(BUILD) PYTHONPATH=tests:$(CACHE)/pytest \
	    python3 -B -m bench.bench $(BENCH_ONLY)

-include $(wildcard $(BUILD)/obj/tests/bench/*.d)
include $(wildcard tests/bench/*/rules.mk)
