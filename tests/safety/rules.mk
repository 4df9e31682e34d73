# That a job is never harmed; see docs/reference/safety.md. The long runs are `make soak`.

.PHONY: soak soak-setup
soak: soak-setup
soak-setup:
	@scripts/setup headers check $(SLOW_PARTS)
	@$(SUB_MAKE) -s quick-programs framework-programs

include $(wildcard tests/safety/*/rules.mk)
