# The programs and libraries that the tests of CUDA's calls run. They name CUDA's libraries by soname and
# have no run path to them, so the same binaries run on the simulator and on a real driver.

CUDA_CALLS := $(BUILD)/integration/cuda_calls
REAL_CUDA := $(CACHE)/driver13/.installed

cuda_runtime_11 := $(SIM)/libcudart.so.11.0
cuda_runtime_12 := $(SIM)/libcudart.so.12
cuda_runtime_13 := $(SIM)/libcudart.so.13
cuda_runtime_a := $(SIM)/libcudart-a.so.12
cuda_runtime_b := $(SIM)/libcudart-b.so.12
cuda_runtime_static := $(SIM)/libcudart_static.a
cuda_runtime_real-static12 := $(CACHE)/cuda12/nvidia/cuda_runtime/lib/libcudart_static.a -lrt
cuda_runtime_real-static13 := $(CACHE)/cuda13/nvidia/cu13/lib/libcudart_static.a -lrt
cuda_neighbours := -L$(CUDA_CALLS) -Wl,-rpath,'$$ORIGIN'

CUDA_CALLS_ON_DRIVER := $(addprefix $(CUDA_CALLS)/,blocks concurrency contexts corners graphs holds imports newest pools streams vmm)
CUDA_CALLS_QUICK := $(CUDA_CALLS_ON_DRIVER) $(addprefix $(CUDA_CALLS)/,lookups early next-a next-b next-ab \
    $(addprefix runtime-,11 12 13 static) $(addprefix per-thread-,11 12 13 static) \
    $(patsubst %,plugin-%.so,11 12 13 a b static) \
    $(patsubst %,lib%.so,early forwarder inner outer next_a next_b opener saver))
CUDA_CALLS_SLOW := $(addprefix $(CUDA_CALLS)/,early-asan routing runtime-real-static12 \
    per-thread-real-static12 plugin-real-static12.so \
    $(addprefix routing-,11 12 13 real-static12 real-static13))

.PHONY: cuda-call-programs cuda-call-slow-programs unoptimised-library
cuda-call-programs: $(CUDA_CALLS_QUICK) unoptimised-library
cuda-call-slow-programs: $(CUDA_CALLS_SLOW)

unoptimised-library:
	$(MAKE) BUILD=$(BUILD)/O0 CFLAGS='-O0 -g' $(BUILD)/O0/libmemtrack.so

$(REAL_CUDA):
	@scripts/setup nvidia

$(CUDA_CALLS_QUICK) $(CUDA_CALLS_SLOW): $(PROGRAM_HEADERS) tests/integration/cuda_calls/rules.mk | sim
$(CUDA_CALLS_SLOW): | $(REAL_CUDA)
$(CUDA_CALLS)/runtime-static $(CUDA_CALLS)/per-thread-static $(CUDA_CALLS)/plugin-static.so: $(cuda_runtime_static)

$(CUDA_CALLS_ON_DRIVER) $(addprefix $(CUDA_CALLS)/,lookups early routing): $(CUDA_CALLS)/%: tests/integration/cuda_calls/programs/%.c
	$(build_program)
$(CUDA_CALLS_ON_DRIVER) $(CUDA_CALLS)/libearly.so $(CUDA_CALLS)/libsaver.so: private PROGRAM_LINK = $(SIM_DRIVER)
$(CUDA_CALLS)/newest: private PROGRAM_FLAGS = $(NEWEST_CUDA_CFLAGS)
$(CUDA_CALLS)/newest: $(NEWEST_CUDA_HEADERS)

$(CUDA_CALLS)/lib%.so: private PROGRAM_FLAGS = -shared
$(CUDA_CALLS)/lib%.so: tests/integration/cuda_calls/libraries/%.c
	$(build_program)
$(CUDA_CALLS)/libopener.so: private PROGRAM_LINK = $(cuda_neighbours)
$(CUDA_CALLS)/libinner.so: private PROGRAM_LINK = $(cuda_runtime_a)
$(CUDA_CALLS)/libouter.so: $(CUDA_CALLS)/libinner.so
$(CUDA_CALLS)/libouter.so: private PROGRAM_LINK = $(cuda_neighbours) -linner $(SIM_DRIVER)

$(CUDA_CALLS)/early $(CUDA_CALLS)/early-asan: $(CUDA_CALLS)/libearly.so
$(CUDA_CALLS)/early $(CUDA_CALLS)/early-asan: private PROGRAM_LINK = $(cuda_neighbours) -learly $(SIM_DRIVER)
$(CUDA_CALLS)/early-asan: private PROGRAM_FLAGS = -fsanitize=address
$(CUDA_CALLS)/early-asan: tests/integration/cuda_calls/programs/early.c
	$(build_program)

$(CUDA_CALLS)/next-a: private PROGRAM_LINK = $(cuda_neighbours) -lnext_a
$(CUDA_CALLS)/next-b: private PROGRAM_LINK = $(cuda_neighbours) -lnext_b
$(CUDA_CALLS)/next-ab: private PROGRAM_LINK = $(cuda_neighbours) -lnext_a -lnext_b
$(CUDA_CALLS)/next-%: tests/integration/cuda_calls/programs/next.c $(CUDA_CALLS)/libnext_a.so $(CUDA_CALLS)/libnext_b.so
	$(build_program)

# In each of these the stem names the runtime.
$(CUDA_CALLS)/runtime-%: private PROGRAM_LINK = $(cuda_runtime_$*)
$(CUDA_CALLS)/runtime-%: tests/integration/cuda_calls/programs/runtime.c
	$(build_program)

$(CUDA_CALLS)/per-thread-%: private PROGRAM_FLAGS = -DCUDA_API_PER_THREAD_DEFAULT_STREAM
$(CUDA_CALLS)/per-thread-%: private PROGRAM_LINK = $(cuda_runtime_$*)
$(CUDA_CALLS)/per-thread-%: tests/integration/cuda_calls/programs/runtime.c
	$(build_program)

$(CUDA_CALLS)/plugin-%.so: private PROGRAM_FLAGS = -shared
$(CUDA_CALLS)/plugin-%.so: private PROGRAM_LINK = $(cuda_runtime_$*)
$(CUDA_CALLS)/plugin-%.so: tests/integration/cuda_calls/libraries/plugin.c
	$(build_program)

$(CUDA_CALLS)/routing-%: private PROGRAM_FLAGS = -DWITH_RUNTIME
$(CUDA_CALLS)/routing-%: private PROGRAM_LINK = $(cuda_runtime_$*)
$(CUDA_CALLS)/routing-%: tests/integration/cuda_calls/programs/routing.c
	$(build_program)
