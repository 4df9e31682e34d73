# What `scripts/gpu-check --prepare` packs.
.PHONY: gpu-check-programs
gpu-check-programs: all e2e-programs e2e-slow-programs \
    $(addprefix $(BUILD)/frameworks/,libbeside.so libunhook.so)
