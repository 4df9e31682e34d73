# The workload that heaptrack and memtrack both track, and a driver that costs next to nothing.

bench-programs: $(BENCH)/native/paths

$(BENCH)/native/libcuda.so.1: tests/bench/native/driver.c $(CUDA_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -shared -Wl,-soname,$(@F) -o $@ $<

$(BENCH)/native/paths: tests/bench/native/paths.c $(BENCH)/native/libcuda.so.1 tests/support/stacks.h
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) -O2 -fomit-frame-pointer -o $@ $(filter-out %.h,$^) -ldl
