# The ONNX unpacker, which protoc-c writes from the fields that Smalto reads.
ONNX_UNPACKER := $(BUILD)/generated/onnx.pb-c
GENERATED += $(ONNX_UNPACKER).h
LIBRARY_OBJECTS += $(ONNX_UNPACKER).o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/policy/onnx/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(ONNX_UNPACKER).o: $(ONNX_UNPACKER).c $(ONNX_UNPACKER).h
	$(CC) $(SMALTO_CPPFLAGS) $(SMALTO_CFLAGS) -c -o $@ $<
