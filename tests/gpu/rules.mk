# What `scripts/gpu-check --prepare` packs.
.PHONY: gpu-check-programs
gpu-check-programs: all e2e-programs e2e-slow-programs $(BUILD)/stacks/hide.so \
    $(BUILD)/frameworks/libunhook.so
