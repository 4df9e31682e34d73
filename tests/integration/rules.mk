# The library and the command on simulated devices, in a folder for each subject.

include $(wildcard tests/integration/*/rules.mk)
