DEMO := $(BUILD)/demo/train

$(DEMO): tests/integration/demo/train.c $(SIM_DRIVER)
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -o $@ $^

.PHONY: demo
demo:
	@scripts/setup headers
	@echo "demo: building"
	@$(SUB_MAKE) -s all $(DEMO)
	@if $(DEMO) --probe 2>/dev/null; then \
	    echo "demo: running on the GPU"; \
	else \
	    echo "demo: no GPU here, so running on the simulator"; \
	    export LD_LIBRARY_PATH=$(SIM); \
	fi; set -x; LD_PRELOAD=$(LIBRARY) $(DEMO)
