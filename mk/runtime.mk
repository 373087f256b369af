# The program through which tests/runtime/compare.py reads a policy's values and bounds.
$(BUILD)/tests/probe: tests/runtime/probe/probe.c $(BUILD)/libsmalto-internal.a
	@mkdir -p $(@D)
	$(call brief,link) $(CC) $(SMALTO_CPPFLAGS) $(SMALTO_CFLAGS) $(LDFLAGS) -o $@ $^ $(SMALTO_LIBS)
