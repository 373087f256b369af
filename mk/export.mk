# `make prism-export` writes the examples in prism_export/ anew, by the commands in its README.
.PHONY: prism-export
prism-export: all
	rm -rf prism_export/*/
	sed -n 's|^build/smalto export |$(BUILD)/smalto export --quiet |p' prism_export/README.md | sh -e
