# What the tests of Python stacks and of the API run. None of it needs Python's headers.

PYTHON_TESTS := $(BUILD)/integration/python
PYTHON_ON_DRIVER := $(addprefix $(PYTHON_TESTS)/,embedder libhelper.so)
PYTHON_STRANGERS := $(addprefix $(PYTHON_TESTS)/stranger-,future other-layout)
API_PROGRAMS := $(addprefix $(PYTHON_TESTS)/api-,c-pie c-no-pie c++-pie c++-no-pie)
PYTHON_PROGRAMS := $(PYTHON_ON_DRIVER) $(PYTHON_STRANGERS) $(API_PROGRAMS)

.PHONY: python-programs
python-programs: $(PYTHON_PROGRAMS)

$(PYTHON_PROGRAMS): tests/support/case.h tests/integration/python/rules.mk $(CUDA_HEADERS) | sim
$(PYTHON_PROGRAMS): private PROGRAM_LINK = $(SIM_DRIVER)

$(PYTHON_TESTS)/embedder: tests/integration/python/programs/embedder.c
	$(build_program)

$(PYTHON_TESTS)/libhelper.so: private PROGRAM_FLAGS = -shared -fno-optimize-sibling-calls
$(PYTHON_TESTS)/libhelper.so: tests/integration/python/programs/helper.c
	$(build_program)

$(PYTHON_TESTS)/stranger-future: private PROGRAM_FLAGS = -rdynamic
$(PYTHON_TESTS)/stranger-other-layout: private PROGRAM_FLAGS = -rdynamic -DMINOR=12
$(PYTHON_STRANGERS): tests/integration/python/programs/stranger.c
	$(build_program)

$(PYTHON_TESTS)/api-c-%: private API_COMPILER = $(CC) $(BASE_CFLAGS)
$(PYTHON_TESTS)/api-c++-%: private API_COMPILER = $(CXX) -x c++ -Wall -Wextra -Wshadow $(WERROR) -I.
$(API_PROGRAMS): tests/integration/python/programs/api.c shim/memtrack.h
	@mkdir -p $(@D)
	$(API_COMPILER) $(CUDA_CFLAGS) $(CFLAGS) $(if $(findstring no-pie,$@),-fno-pie -no-pie,-fPIE -pie) \
	    -o $@ $< -x none $(PROGRAM_LINK) -pthread
