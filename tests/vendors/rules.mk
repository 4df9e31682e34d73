# The simulated vendors other than NVIDIA, each in a folder of its own. They link VENDOR_BOOKS.

VENDOR_BOOKS := $(BUILD)/vendors/books.o

$(VENDOR_BOOKS): tests/vendors/books.c tests/vendors/books.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -c -o $@ $<

quick-programs: $(BUILD)/vendors/lock_holder.so
$(BUILD)/vendors/lock_holder.so: tests/vendors/lock_holder.c tests/e2e/programs/list_lock.h
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -shared -pthread -o $@ $<

include $(wildcard tests/vendors/*/rules.mk)
