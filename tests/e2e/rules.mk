# The programs and libraries that the end-to-end tests run. They name CUDA's libraries by soname and
# have no run path to them, so the same binaries run on the simulator and on a real driver.

E2E := $(BUILD)/e2e
E2E_SIM := $(BUILD)/sim
E2E_HEADERS := tests/e2e/programs/case.h tests/e2e/programs/list_lock.h tests/sim/sim.h $(CUDA_HEADERS)
E2E_REAL := $(CACHE)/driver13/.installed

# E2E_FLAGS and E2E_LINK are set for each target below. `private` keeps them from prerequisites.
define e2e_build
@mkdir -p $(@D)
$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(CFLAGS) -fPIC $(E2E_FLAGS) -o $@ $< \
    -Wl,--no-as-needed,-rpath-link,$(E2E_SIM) $(E2E_LINK) -pthread -ldl
endef

e2e_driver := $(E2E_SIM)/libcuda.so.1
e2e_runtime_11 := $(E2E_SIM)/libcudart.so.11.0
e2e_runtime_12 := $(E2E_SIM)/libcudart.so.12
e2e_runtime_13 := $(E2E_SIM)/libcudart.so.13
e2e_runtime_a := $(E2E_SIM)/libcudart-a.so.12
e2e_runtime_b := $(E2E_SIM)/libcudart-b.so.12
e2e_runtime_static := $(E2E_SIM)/libcudart_static.a
e2e_runtime_real-static12 := $(CACHE)/cuda12/nvidia/cuda_runtime/lib/libcudart_static.a -lrt
e2e_runtime_real-static13 := $(CACHE)/cuda13/nvidia/cu13/lib/libcudart_static.a -lrt
e2e_neighbours := -L$(E2E) -Wl,-rpath,'$$ORIGIN'

E2E_ON_DRIVER := $(addprefix $(E2E)/,blocks concurrency contexts corners graphs holds imports newest pools streams vmm)
E2E_QUICK := $(E2E_ON_DRIVER) $(addprefix $(E2E)/,lookups early next-a next-b next-ab \
    $(addprefix runtime-,11 12 13 static) $(addprefix per-thread-,11 12 13 static) \
    $(patsubst %,plugin-%.so,11 12 13 a b static) \
    $(patsubst %,lib%.so,early forwarder inner outer next_a next_b opener saver))
E2E_SLOW := $(addprefix $(E2E)/,early-asan routing runtime-real-static12 \
    per-thread-real-static12 plugin-real-static12.so \
    $(addprefix routing-,11 12 13 real-static12 real-static13))

.PHONY: e2e-programs e2e-slow-programs e2e-unoptimised-library
e2e-programs: $(E2E_QUICK) e2e-unoptimised-library
e2e-slow-programs: $(E2E_SLOW)

e2e-unoptimised-library:
	$(MAKE) BUILD=$(BUILD)/O0 CFLAGS='-O0 -g' $(BUILD)/O0/libmemtrack.so

$(E2E_REAL):
	@scripts/setup nvidia

$(E2E_QUICK) $(E2E_SLOW): $(E2E_HEADERS) tests/e2e/rules.mk | sim
$(E2E_SLOW): | $(E2E_REAL)
$(E2E)/runtime-static $(E2E)/per-thread-static $(E2E)/plugin-static.so: $(e2e_runtime_static)

$(E2E_ON_DRIVER) $(addprefix $(E2E)/,lookups early routing): $(E2E)/%: tests/e2e/programs/%.c
	$(e2e_build)
$(E2E_ON_DRIVER) $(E2E)/libearly.so $(E2E)/libsaver.so: private E2E_LINK = $(e2e_driver)
$(E2E)/newest: private E2E_FLAGS = $(NEWEST_CUDA_CFLAGS)
$(E2E)/newest: $(NEWEST_CUDA_HEADERS)

$(E2E)/lib%.so: private E2E_FLAGS = -shared
$(E2E)/lib%.so: tests/e2e/libraries/%.c
	$(e2e_build)
$(E2E)/libopener.so: private E2E_LINK = $(e2e_neighbours)
$(E2E)/libinner.so: private E2E_LINK = $(e2e_runtime_a)
$(E2E)/libouter.so: $(E2E)/libinner.so
$(E2E)/libouter.so: private E2E_LINK = $(e2e_neighbours) -linner $(e2e_driver)

$(E2E)/early $(E2E)/early-asan: $(E2E)/libearly.so
$(E2E)/early $(E2E)/early-asan: private E2E_LINK = $(e2e_neighbours) -learly $(e2e_driver)
$(E2E)/early-asan: private E2E_FLAGS = -fsanitize=address
$(E2E)/early-asan: tests/e2e/programs/early.c
	$(e2e_build)

$(E2E)/next-a: private E2E_LINK = $(e2e_neighbours) -lnext_a
$(E2E)/next-b: private E2E_LINK = $(e2e_neighbours) -lnext_b
$(E2E)/next-ab: private E2E_LINK = $(e2e_neighbours) -lnext_a -lnext_b
$(E2E)/next-%: tests/e2e/programs/next.c $(E2E)/libnext_a.so $(E2E)/libnext_b.so
	$(e2e_build)

# In each of these the stem names the runtime.
$(E2E)/runtime-%: private E2E_LINK = $(e2e_runtime_$*)
$(E2E)/runtime-%: tests/e2e/programs/runtime.c
	$(e2e_build)

$(E2E)/per-thread-%: private E2E_FLAGS = -DCUDA_API_PER_THREAD_DEFAULT_STREAM
$(E2E)/per-thread-%: private E2E_LINK = $(e2e_runtime_$*)
$(E2E)/per-thread-%: tests/e2e/programs/runtime.c
	$(e2e_build)

$(E2E)/plugin-%.so: private E2E_FLAGS = -shared
$(E2E)/plugin-%.so: private E2E_LINK = $(e2e_runtime_$*)
$(E2E)/plugin-%.so: tests/e2e/libraries/plugin.c
	$(e2e_build)

$(E2E)/routing-%: private E2E_FLAGS = -DWITH_RUNTIME
$(E2E)/routing-%: private E2E_LINK = $(e2e_runtime_$*)
$(E2E)/routing-%: tests/e2e/programs/routing.c
	$(e2e_build)
