# What the tests of the trace run, and the fuzzer.

TRACE := $(BUILD)/integration/trace

.PHONY: trace-programs fuzz
trace-programs: $(TRACE)/job $(TRACE)/sample $(TRACE)/bad-disk.so $(BUILD)/integration/native_stacks/hide.so

$(TRACE)/bad-disk.so: tests/integration/trace/programs/bad_disk.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -fPIC -shared -o $@ $<

$(TRACE)/job: tests/integration/trace/programs/job.c tests/support/case.h $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -o $@ $(filter-out %.h,$^) -ldl

$(TRACE)/sample: $(BUILD)/obj/tests/integration/trace/programs/sample.c.o $(TRACE_WRITER)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

# For a longer round: make fuzz FUZZ_RUNS=5000000 SNAPSHOT_FUZZ_RUNS=1000000 FUZZ_SEED=7
FUZZ_RUNS ?= 14000
SNAPSHOT_FUZZ_RUNS ?= 4000
FUZZ_SEED ?= 1
FUZZ := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %,$(FUZZ)/%.o,tests/integration/trace/programs/fuzz.c \
    $(filter-out $(IN_UNITY),$(call sources_in,$(TRACKER_SOURCES) $(SNAPSHOT_SOURCES) tools/allocator/settings.c)))

$(FUZZ)/tracker/base/memory.c.o: FUZZ_CFLAGS += -Dmmap=heap_map -Dmunmap=heap_unmap
$(FUZZ)/%.o: % Makefile tests/integration/trace/rules.mk
	@mkdir -p $(@D)
	clang $(BASE_CFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c $< -o $@

$(FUZZ)/reader: $(FUZZ_OBJECTS)
	clang $(FUZZ_CFLAGS) -o $@ $^ -pthread

# Older AddressSanitizers cannot start under high-entropy ASLR.
RUN_FUZZER = $$(setarch -R true 2>/dev/null && echo setarch -R) $(FUZZ)/reader -seed=$(FUZZ_SEED) \
    -max_len=8192 -timeout=20 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(FUZZ)/

fuzz:
	@scripts/setup fuzz
	@$(SUB_MAKE) -s $(FUZZ)/reader
	@rm -rf $(FUZZ)/corpus && mkdir $(FUZZ)/corpus && cp tests/integration/trace/samples/*.mtrace $(FUZZ)/corpus
	$(RUN_FUZZER) -runs=$(FUZZ_RUNS) $(FUZZ)/corpus
	@rm -rf $(FUZZ)/snapshots && mkdir $(FUZZ)/snapshots && python3 -I tests/support/snapshots.py $(FUZZ)/snapshots
	$(RUN_FUZZER) -runs=$(SNAPSHOT_FUZZ_RUNS) $(FUZZ)/snapshots

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(BUILD)/obj/tests/integration/trace/programs/*.d)
