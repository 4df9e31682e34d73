# The simulated HIP runtime and its jobs. Only abi_real needs AMD's headers and library.

HIP := $(BUILD)/integration/vendors/hip
HIP_SIM := $(HIP)/libamdhip64.so.6
HIP_CC = mkdir -p $(@D) && $(CC) $(BASE_CFLAGS) $(CFLAGS) -o $@ $<

$(HIP_SIM): $(addprefix tests/integration/vendors/hip/,sim.c sim_vmm.c sim.h sim.map) $(VENDOR_BOOKS)
	$(HIP_CC) tests/integration/vendors/hip/sim_vmm.c $(VENDOR_BOOKS) -shared -fPIC -pthread \
	    -Wl,-soname,$(@F),--version-script=tests/integration/vendors/hip/sim.map

$(HIP)/linked: tests/integration/vendors/hip/job.c $(HIP_SIM)
	$(HIP_CC) -O0 $(HIP_SIM)

$(HIP)/by_dlsym: tests/integration/vendors/hip/job.c tests/integration/vendors/hip/sim.h
	$(HIP_CC) -O0 -DBY_DLSYM -ldl

$(HIP)/libc10.so: tests/integration/vendors/hip/c10.c
	$(HIP_CC) -shared -fPIC -Wl,-soname,$(@F)

$(HIP)/libc10_hip.so: tests/integration/vendors/hip/c10.c $(HIP)/libc10.so $(HIP_SIM)
	$(HIP_CC) -DALLOCATOR -shared -fPIC -Wl,-soname,$(@F) $(HIP)/libc10.so $(HIP_SIM)

$(HIP)/abi_ours: tests/integration/vendors/hip/abi.c shim/vendors/hip/abi.h shim/vendors/hip/functions.h
	$(HIP_CC) -Wno-strict-prototypes

$(HIP)/abi_real: tests/integration/vendors/hip/abi.c shim/vendors/hip/functions.h
	$(HIP_CC) -DREAL -D__HIP_PLATFORM_AMD__ -Wno-strict-prototypes -Wno-deprecated-declarations \
	    -lamdhip64

.PHONY: hip-programs hip-real-programs
hip-programs: $(HIP)/linked $(HIP)/by_dlsym $(HIP)/libc10_hip.so
hip-real-programs: $(HIP)/abi_ours $(HIP)/abi_real
quick-programs: hip-programs
framework-programs: hip-real-programs
