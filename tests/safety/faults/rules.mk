# Failing calls, shared folders, secrets and the fuzzer of the settings.

FAULTS := $(BUILD)/safety/faults

.PHONY: faults-programs faults-soak fuzz-settings
quick-programs: faults-programs
faults-programs: $(addprefix $(FAULTS)/,job job.so inject.so stranger.so privileged)

$(FAULTS)/job.so: FAULTS_KIND := -fPIC -shared
$(FAULTS)/job $(FAULTS)/job.so: tests/safety/faults/job.c tests/support/case.h \
    $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) $(FAULTS_KIND) -o $@ $(filter-out %.h,$^) \
	    -pthread -ldl

$(FAULTS)/inject.so $(FAULTS)/stranger.so: $(FAULTS)/%.so: tests/safety/faults/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -U_FORTIFY_SOURCE -fPIC -shared -o $@ $< -ldl

$(FAULTS)/privileged: tests/safety/faults/privileged.c | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $< -Wl,--no-as-needed,-rpath,$(abspath $(BUILD)) $(LIBRARY)

soak: faults-soak
faults-soak: all sim faults-programs
	TEST_EVERY_CALL=1 $(PYTEST) tests/safety/faults/test_failing_calls.py

SETTINGS_FUZZ_RUNS ?= 60000
$(BUILD)/fuzz/settings: $(patsubst %,$(BUILD)/fuzz/%.o,tests/safety/faults/fuzz_settings.c \
    $(patsubst %,tracker/%.c,settings limit_setting base/units base/escape base/buffer)) $(BUILD)/fuzz/plain-memory.o
	clang $(FUZZ_CFLAGS) -o $@ $^

$(BUILD)/fuzz/plain-memory.o: tracker/base/memory.c tracker/base/memory.h
	@mkdir -p $(@D)
	clang $(BASE_CFLAGS) $(FUZZ_CFLAGS) -c $< -o $@

fuzz: fuzz-settings
fuzz-settings:
	@scripts/setup fuzz
	@$(SUB_MAKE) -s $(BUILD)/fuzz/settings
	$$(setarch -R true 2>/dev/null && echo setarch -R) $(BUILD)/fuzz/settings -seed=$(FUZZ_SEED) \
	    -runs=$(SETTINGS_FUZZ_RUNS) -max_len=64 -dict=tests/safety/faults/settings.dict -timeout=20 \
	    -verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/
