# What the rules of several folders share. The programs of tests/X are built in $(BUILD)/X.

PROGRAM_HEADERS := tests/support/case.h tests/support/list_lock.h tools/simulator/sim.h $(CUDA_HEADERS)

# A target sets PROGRAM_FLAGS and PROGRAM_LINK. `private` keeps them from its prerequisites.
define build_program
@mkdir -p $(@D)
$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -fPIC $(PROGRAM_FLAGS) -o $@ $< \
    -Wl,--no-as-needed,-rpath-link,$(SIM) $(PROGRAM_LINK) -pthread -ldl
endef

# For programs that write traces of made-up events.
TRACE_WRITER := $(BUILD)/obj/tests/support/writer.c.o $(TRACKER_OBJECTS)
-include $(BUILD)/obj/tests/support/writer.c.d
