# What the tests of the exported formats run, beside the command's own programs.

EXPORT_PROGRAMS := $(BUILD)/integration/export/named $(BUILD)/integration/export/scripted

command-programs: $(EXPORT_PROGRAMS)

$(EXPORT_PROGRAMS): $(BUILD)/integration/export/%: $(BUILD)/obj/tests/integration/export/programs/%.c.o \
		$(TRACE_WRITER)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -pthread

-include $(wildcard $(BUILD)/obj/tests/integration/export/programs/*.d)
