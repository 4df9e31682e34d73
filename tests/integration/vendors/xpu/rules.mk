XPU := $(BUILD)/integration/vendors/xpu
XPU_CC = $(CC) $(BASE_CFLAGS) $(CFLAGS)
XPU_JOB := tests/integration/vendors/xpu/job.c tests/integration/vendors/xpu/runtime.h tests/support/case.h \
	shim/memtrack.h $(CUDA_HEADERS)

.PHONY: xpu-programs
quick-programs: xpu-programs
xpu-programs: $(addprefix $(XPU)/,libxpurt.so libxpucuda.so linked looked_up)

$(XPU)/libxpurt.so: tests/integration/vendors/xpu/runtime.c tests/integration/vendors/xpu/runtime.h \
	    shim/vendors/xpu/functions.h $(VENDOR_BOOKS)
	@mkdir -p $(@D)
	$(XPU_CC) -fPIC -fsemantic-interposition -shared -Wl,-soname,$(@F) -o $@ $< $(VENDOR_BOOKS) -pthread

$(XPU)/libxpucuda.so: tests/integration/vendors/xpu/cuda_names.c $(XPU)/libxpurt.so
	$(XPU_CC) -fPIC -fsemantic-interposition -shared -o $@ $^

$(XPU)/linked: $(XPU_JOB) $(XPU)/libxpurt.so
	$(XPU_CC) $(CUDA_CFLAGS) -o $@ $< $(XPU)/libxpurt.so -pthread -ldl

$(XPU)/looked_up: $(XPU_JOB)
	@mkdir -p $(@D)
	$(XPU_CC) $(CUDA_CFLAGS) -DBY_DLSYM -o $@ $< -pthread -ldl
