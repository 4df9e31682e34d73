# What the tests of native stacks run. It is all optimised and has no frame pointers, whatever CFLAGS says.

STACKS := $(BUILD)/integration/native_stacks
STACKS_CODE := -O2 -fomit-frame-pointer -fPIC
STACKS_RUNTIME := $(SIM)/libcudart_static.a

STACKS_PROGRAMS := $(addprefix $(STACKS)/,frames hazards host repeats memo_race)
STACKS_CALLERS := $(patsubst %,$(STACKS)/caller-%.so,driver shared renamed static)
STACKS_TWINS := $(patsubst %,$(STACKS)/twin-%.so,one two one-bare two-bare stripped)
STACKS_C_LIBRARIES := $(patsubst %,$(STACKS)/%.so,flood hide witness)
STACKS_CXX_LIBRARIES := $(patsubst %,$(STACKS)/%.so,cxx cxx-alone)
STACKS_TYPED := $(STACKS)/typed-shared $(STACKS)/typed-static
STACKS_C := $(STACKS_PROGRAMS) $(STACKS_CALLERS) $(STACKS_TWINS) $(STACKS_C_LIBRARIES)

.PHONY: stack-programs
stack-programs: $(STACKS_C) $(STACKS_CXX_LIBRARIES) $(STACKS_TYPED) $(STACKS)/checked/libmemtrack.so

$(STACKS_PROGRAMS): $(STACKS)/%: tests/integration/native_stacks/programs/%.c
$(STACKS_C_LIBRARIES): $(STACKS)/%.so: tests/integration/native_stacks/libraries/%.c
$(STACKS_CALLERS): tests/integration/native_stacks/libraries/caller.c
$(STACKS_TWINS): tests/integration/native_stacks/libraries/twin.c
$(STACKS)/caller-static.so $(STACKS)/typed-static: $(STACKS_RUNTIME)
$(STACKS)/memo_race: shim/stacks/memo.c shim/stacks/memo.h shim/stacks/native/trail.h

STACKS_LINK = $(SIM_DRIVER)
$(STACKS)/hide.so: private STACKS_LINK =
$(STACKS)/caller-driver.so: private STACKS_FLAGS = -DWITH_DRIVER
$(STACKS)/caller-shared.so $(STACKS)/typed-shared: private STACKS_LINK = $(SIM)/libcudart.so.13
$(STACKS)/caller-renamed.so: private STACKS_LINK = $(SIM)/libcudart-a.so.12
$(STACKS)/caller-static.so $(STACKS)/typed-static: private STACKS_LINK = $(STACKS_RUNTIME)
$(STACKS)/twin-%.so: private STACKS_FLAGS = $(if $(findstring two,$(@F)),-DSECOND) \
    -Wl,--build-id=$(if $(findstring bare,$(@F)),none,sha1) $(if $(findstring stripped,$(@F)),-s)
$(STACKS)/cxx-alone.so: private STACKS_FLAGS = -static-libstdc++ -Wl,--exclude-libs,ALL

$(STACKS_C) $(STACKS_CXX_LIBRARIES): tests/support/case.h tests/support/stacks.h \
    tests/integration/native_stacks/rules.mk $(CUDA_HEADERS) | sim

$(STACKS_C):
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CUDA_CFLAGS) $(STACKS_CODE) $(if $(filter %.so,$@),-shared) $(STACKS_FLAGS) \
	    -o $@ $(filter %.c,$^) -Wl,-rpath-link,$(SIM) $(STACKS_LINK) -pthread -ldl

$(STACKS_CXX_LIBRARIES): tests/integration/native_stacks/libraries/cxx.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -Wall -Wextra $(WERROR) $(CUDA_CFLAGS) $(STACKS_CODE) -shared $(STACKS_FLAGS) \
	    -o $@ $(filter %.cpp,$^) $(STACKS_LINK) -pthread

$(STACKS_TYPED): tests/integration/native_stacks/programs/typed.cpp $(CUDA_HEADERS) | sim
	@mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(WERROR) $(CUDA_CFLAGS) -O0 -o $@ $< $(STACKS_LINK) -pthread -ldl

# The library, with every stack compared with libunwind's.
$(STACKS)/checked/libmemtrack.so: $(BUILD)/obj/tests/integration/native_stacks/checked.c.o \
    $(filter-out %/stacks/stacks.c.o,$(SHIM_OBJECTS)) $(TRACKER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -Wl,-soname,$(@F) \
	    -Wl,--version-script=shim/libmemtrack.map,-z,now,-z,nodelete -pthread -ldl

-include $(BUILD)/obj/tests/integration/native_stacks/checked.c.d
