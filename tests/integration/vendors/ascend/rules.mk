# Ascend's old generation is two libraries. The new one is a single library, bound to itself.

ASCEND := $(BUILD)/integration/vendors/ascend
ASCEND_SOURCE := tests/integration/vendors/ascend
ASCEND_CC = mkdir -p $(@D) && $(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -fno-optimize-sibling-calls \
    -o $@ $(filter %.c %.o,$^) -L$(ASCEND) -Wl,-rpath,'$$ORIGIN'

$(ASCEND)/libruntime.so: $(ASCEND_SOURCE)/rt.c $(ASCEND_SOURCE)/ascend.h $(VENDOR_BOOKS)
	$(ASCEND_CC) -shared -pthread
$(ASCEND)/libascendcl.so: $(ASCEND_SOURCE)/acl.c $(ASCEND)/libruntime.so
	$(ASCEND_CC) -shared -lruntime
$(ASCEND)/libacl_rt.so: $(addprefix $(ASCEND_SOURCE)/,acl.c rt.c ascend.h) $(VENDOR_BOOKS)
	$(ASCEND_CC) -shared -pthread -Wl,-Bsymbolic

$(ASCEND)/job-old: $(ASCEND_SOURCE)/job.c $(ASCEND)/libascendcl.so
	$(ASCEND_CC) -lascendcl -lruntime -ldl
$(ASCEND)/job-new: $(ASCEND_SOURCE)/job.c $(ASCEND)/libacl_rt.so
	$(ASCEND_CC) -lacl_rt -ldl
$(ASCEND)/job-dlsym: $(ASCEND_SOURCE)/job.c $(ASCEND_SOURCE)/ascend.h
	$(ASCEND_CC) -DBY_DLSYM -ldl

# The whole job, main included, in a library that is named like a framework's.
$(ASCEND)/libmindspore_job.so: $(ASCEND_SOURCE)/job.c $(ASCEND)/libascendcl.so
	$(ASCEND_CC) -shared -lascendcl -lruntime -ldl
$(ASCEND)/job-framework: $(ASCEND)/libmindspore_job.so
	$(ASCEND_CC) -lmindspore_job

$(ASCEND)/libnamesake.so: $(ASCEND_SOURCE)/namesake.c
	$(ASCEND_CC) -shared
$(ASCEND)/job-namesake: $(ASCEND_SOURCE)/namesake.c $(ASCEND)/libnamesake.so
	$(ASCEND_CC) -DPROGRAM -lnamesake -ldl

.PHONY: ascend-programs
ascend-programs: $(addprefix $(ASCEND)/job-,old new dlsym framework namesake)
quick-programs: ascend-programs
