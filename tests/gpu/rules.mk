# What `scripts/gpu-check --prepare` packs.
.PHONY: gpu-check-programs
gpu-check-programs: all cuda-call-programs cuda-call-slow-programs $(BUILD)/integration/native_stacks/hide.so \
    $(BUILD)/frameworks/libunhook.so
