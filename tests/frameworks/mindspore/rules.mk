# What runs the GPU back end of MindSpore's wheel on the simulator.

MINDSPORE_TOOLKIT := $(BUILD)/frameworks/mindspore

.PHONY: mindspore-programs
framework-programs: mindspore-programs
mindspore-programs: sim $(MINDSPORE_TOOLKIT)/.built $(BUILD)/frameworks/libfind_pool.so

.PRECIOUS: $(CACHE)/mindspore/.installed
$(CACHE)/mindspore/.installed:
	@scripts/setup mindspore

$(MINDSPORE_TOOLKIT)/properties.o: tests/frameworks/mindspore/properties.c
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -c -o $@ $<

$(MINDSPORE_TOOLKIT)/.built: $(addprefix tests/frameworks/stubs/,make_mindspore_stubs.py make_stubs.py) \
		$(MINDSPORE_TOOLKIT)/properties.o $(call sim_runtime_objects,11.0) $(CACHE)/mindspore/.installed
	CC='$(CC)' python3 -B $< $(CACHE)/mindspore $(@D) $(filter %.o,$^)
	touch $@
