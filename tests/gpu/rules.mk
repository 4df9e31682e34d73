# What `scripts/gpu-check --prepare` packs.
.PHONY: gpu-check-programs
gpu-check-programs: all e2e-programs e2e-slow-programs $(BUILD)/stacks/hide.so \
    $(addprefix $(BUILD)/frameworks/,libbeside.so libunhook.so)
