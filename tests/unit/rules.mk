# Check suites over tracker/, and the parts of shim/ that need no host.
# CK_RUN_SUITE=ledger runs one; UNIT_SEED=N starts from another seed,
# and UNIT_ROUNDS=N tries that many seeds for each property.

CHECK_CFLAGS = $(shell pkg-config --cflags check)
CHECK_LIBS = $(shell pkg-config --libs check)

UNIT_OBJECTS := $(patsubst %,$(BUILD)/unit/plain/%.o,$(wildcard tests/unit/*.c))

.PHONY: unit-tests
unit-tests: $(BUILD)/unit/run
	$<

$(BUILD)/unit/plain/%.o: % Makefile
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CHECK_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/unit/run: $(UNIT_OBJECTS) $(TRACKER_OBJECTS) $(BUILD)/obj/shim/core/clock.c.o \
		$(call objects_of,shim/holders/graph)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CHECK_LIBS) -pthread

-include $(UNIT_OBJECTS:.o=.d)
