# Programs and libraries that stand for awkward hosts, or go inside real ones.

HOSTS := $(BUILD)/safety/hosts
HOSTS_QUICK := $(addprefix $(HOSTS)/,habits libholder.so)
HOSTS_SLOW := $(addprefix $(HOSTS)/,allocators allocators-asan allocators-asan-defaults \
    allocators-tsan debugged last_words.so)

.PHONY: host-programs host-slow-programs
quick-programs: host-programs
framework-programs: host-slow-programs
host-programs: $(HOSTS_QUICK)
host-slow-programs: $(HOSTS_SLOW)

$(HOSTS_QUICK) $(HOSTS_SLOW): $(PROGRAM_HEADERS) tests/safety/hosts/rules.mk | sim
# A run path to the simulator: the hosts' children do not all inherit LD_LIBRARY_PATH.
$(HOSTS_QUICK) $(HOSTS_SLOW): private PROGRAM_LINK = $(SIM_DRIVER) -lm -Wl,-rpath,'$$ORIGIN/../../sim'

$(HOSTS)/libholder.so: private PROGRAM_FLAGS = -shared -Wl,-z,nodelete
$(HOSTS)/libholder.so: tests/safety/hosts/holder.c
	$(build_program)

$(HOSTS)/last_words.so: private PROGRAM_FLAGS = -shared
$(HOSTS)/last_words.so: tests/safety/hosts/last_words.c
	$(build_program)

$(HOSTS)/debugged: private PROGRAM_FLAGS = -g -O0 -U_FORTIFY_SOURCE
$(HOSTS)/%: tests/safety/hosts/%.c
	$(build_program)

$(HOSTS)/%-tsan: private PROGRAM_FLAGS = -fsanitize=thread
$(HOSTS)/%-tsan: tests/safety/hosts/%.c
	$(build_program)
$(HOSTS)/%-asan: private PROGRAM_FLAGS = -fsanitize=address
$(HOSTS)/%-asan: tests/safety/hosts/%.c
	$(build_program)

$(HOSTS)/allocators-asan-defaults: private PROGRAM_FLAGS = -fsanitize=address -DOWN_DEFAULTS
$(HOSTS)/allocators-asan-defaults: tests/safety/hosts/allocators.c
	$(build_program)
