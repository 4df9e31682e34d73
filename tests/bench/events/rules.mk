# The programs of tests/bench/events.py.

EVENT_BENCH := $(BUILD)/bench/events
EVENT_PROGRAMS := $(addprefix $(EVENT_BENCH)/,calls lookups starts idle)

$(EVENT_PROGRAMS): $(EVENT_BENCH)/%: tests/bench/events/%.c tests/support/case.h | sim
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -rdynamic -o $@ $< \
	    -Wl,--as-needed $(SIM_DRIVER) -pthread -ldl

$(EVENT_BENCH)/libcuda.so.1: tests/bench/events/driver.c $(CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -shared -Wl,-soname,$(@F) -o $@ $<

$(EVENT_BENCH)/empty.so:
	@mkdir -p $(@D)
	$(CC) -shared -o $@ -x c /dev/null

.PHONY: event-bench-programs
event-bench-programs: $(EVENT_PROGRAMS) $(EVENT_BENCH)/libcuda.so.1 $(EVENT_BENCH)/empty.so
bench-programs: event-bench-programs
