# The page's HTML, CSS and JavaScript are compiled in, each as a list of its bytes.
WEB_LISTS := $(patsubst src/report/web/%,$(BUILD)/generated/web/%.inc,$(wildcard src/report/web/*))
GENERATED += $(WEB_LISTS)

$(BUILD)/generated/web/%.inc: src/report/web/%
	@mkdir -p $(@D)
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@.part && mv $@.part $@

# The compiler leaves generated headers out of the dependencies that it finds.
$(BUILD)/src/report/page.o $(BUILD)/src/report/page_map.o: $(WEB_LISTS)
