# Plug-ins built against the header in Paddle's wheel, and hosts for them.

PADDLE_TESTS := $(BUILD)/integration/vendors/paddle
PADDLE_CFLAGS = $(addprefix -isystem ,$(wildcard $(CACHE)/paddle/lib/python3*/site-packages/paddle/include))
PADDLE_CXX = $(CXX) -std=c++17 -Wall -Wextra $(WERROR) -O1 -g -I. $(PADDLE_CFLAGS)

.PHONY: paddle-programs paddle-wheel-programs
quick-programs: paddle-programs
framework-programs: paddle-wheel-programs
paddle-programs: $(PADDLE_TESTS)/stranger
paddle-wheel-programs: $(addprefix $(PADDLE_TESTS)/,abi.o host alpha.so beta.so over_cuda.so own.so places.so) \
    $(BUILD)/integration/native_stacks/hide.so

$(PADDLE_TESTS)/stranger: tests/integration/vendors/paddle/stranger.c
	@mkdir -p $(@D)
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -fPIC -shared -DAS_PLUGIN -o $@.so $<
	$(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $< -ldl

$(PADDLE_TESTS)/abi.o: tests/integration/vendors/paddle/abi.cpp shim/vendors/paddle/abi.h
	@mkdir -p $(@D)
	$(PADDLE_CXX) -c -o $@ $<

$(PADDLE_TESTS)/host: tests/integration/vendors/paddle/host.cpp
	@mkdir -p $(@D)
	$(PADDLE_CXX) -o $@ $< -ldl

$(PADDLE_TESTS)/alpha.so $(PADDLE_TESTS)/beta.so: tests/integration/vendors/paddle/plugin.cpp $(VENDOR_BOOKS)
	@mkdir -p $(@D)
	$(PADDLE_CXX) -fPIC -shared -DTYPE='"$(basename $(@F))"' -o $@ $^ -Wl,-Bsymbolic

# Paddle closes its plug-ins before exit, and a runtime that goes with one takes its context along.
$(PADDLE_TESTS)/over_cuda.so: tests/integration/vendors/paddle/plugin.cpp $(SIM)/libcudart.so.13
	@mkdir -p $(@D)
	$(PADDLE_CXX) $(CUDA_CFLAGS) -fPIC -shared -DTYPE='"over_cuda"' -DOVER_CUDA -o $@ $^ \
	    -Wl,-z,nodelete

$(PADDLE_TESTS)/own.so: $(addprefix tests/integration/vendors/paddle/,plugin.cpp registers.cpp) $(VENDOR_BOOKS)
	@mkdir -p $(@D)
	$(PADDLE_CXX) -fPIC -shared -DTYPE='"own"' -DInitPlugin=InitByHand -o $@ $^ -Wl,-Bsymbolic

$(PADDLE_TESTS)/places.so: tests/integration/vendors/paddle/places.cpp $(SIM)/libcudart.so.13 \
	    $(BUILD)/integration/vendors/xpu/libxpurt.so
	@mkdir -p $(@D)
	$(PADDLE_CXX) $(CUDA_CFLAGS) -fPIC -shared -o $@ $^ \
	    $(wildcard $(CACHE)/paddle/lib/python3*/site-packages/paddle/libs/libphi_core.so)
