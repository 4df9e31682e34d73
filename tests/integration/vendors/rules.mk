# The simulated vendors other than NVIDIA, each in a folder of its own. They link VENDOR_BOOKS.

VENDOR_BOOKS := $(BUILD)/integration/vendors/books.o

$(VENDOR_BOOKS): tests/integration/vendors/books.c tests/integration/vendors/books.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -c -o $@ $<

quick-programs: $(BUILD)/integration/vendors/lock_holder.so
$(BUILD)/integration/vendors/lock_holder.so: tests/integration/vendors/lock_holder.c tests/support/list_lock.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -shared -pthread -o $@ $<

include $(wildcard tests/integration/vendors/*/rules.mk)
