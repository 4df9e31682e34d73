OTHER_RELEASES := $(addprefix $(BUILD)/integration/other_releases/,\
    libphi_no_record.so libphi_only_record.so libmindspore_only_grow.so \
    libtensorflow_no_size.so libtensorflow_unversioned.so)

.PHONY: other-releases
quick-programs: other-releases
other-releases: $(OTHER_RELEASES)

%/libphi_no_record.so: RELEASE := -DPADDLE_NO_RECORD
%/libphi_only_record.so: RELEASE := -DPADDLE_ONLY_RECORD
%/libtensorflow_no_size.so: RELEASE := -DTENSORFLOW=0
%/libtensorflow_unversioned.so: RELEASE := -DTENSORFLOW=1
$(OTHER_RELEASES): tests/integration/other_releases/pool.c $(SIM)/libcudart.so.13
	@mkdir -p $(@D)
	$(CC) $(SIM_CFLAGS) -fsemantic-interposition $(RELEASE) -shared -o $@ $^
