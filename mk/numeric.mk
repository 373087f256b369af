# GCC turns an interval passed by value into a vector by way of the stack, and the load then waits
# for the two stores. That doubles the cost of the arithmetic, whose vector code is explicit anyway.
$(BUILD)/src/numeric/%.o $(BUILD)/src/system/flow/%.o: SMALTO_CFLAGS += -fno-tree-slp-vectorize
