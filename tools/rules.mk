# The memtrack command. It shares the tracker's objects with the library.

COMMAND := $(BUILD)/memtrack
COMMAND_OBJECTS := $(call objects_of,tools/allocator tools/common tools/export tools/whatif tools/cli)

all: $(COMMAND)

$(COMMAND): $(COMMAND_OBJECTS) $(TRACKER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed -pthread -ldl

-include $(COMMAND_OBJECTS:.o=.d)
include tools/html/rules.mk tools/packaging/install.mk
