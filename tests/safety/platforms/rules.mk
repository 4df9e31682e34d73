# Other platforms and the sanitizers. scripts/variant builds and tests each in a folder of its own.

SANITIZERS := gcc-asan gcc-tsan clang-asan clang-tsan
VARIANTS ?= glibc2.28 aarch64 $(SANITIZERS)

# run_variants(names, option)
define run_variants
@scripts/setup headers check fuzz
@$(SUB_MAKE) -s quick-programs
@set -e; for name in $1; do BUILD=$(BUILD) scripts/variant $$name $2; done
endef

.PHONY: variants soak-variants
variants:
	$(call run_variants,$(VARIANTS))

soak: soak-variants
soak-variants:
	$(call run_variants,$(VARIANTS),--wide)

$(BUILD)/planted.so: $(BUILD)/obj/tests/safety/platforms/planted.c.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $< -pthread

# ThreadSanitizer calls sigaction before instrumented code can run, so its builds do not export ours.
ifneq ($(findstring -fsanitize=thread,$(CFLAGS)),)
$(BUILD)/obj/shim/process/signals/dispositions.c.o: override BASE_CFLAGS += -DSHIM_CORE_EXPORT_H -DEXPORT= -DUNINSTRUMENTED=
endif
