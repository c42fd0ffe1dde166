# Thin wrappers over the presets in CMakePresets.json. Each first installs what is missing.

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all demo test asan tsan lint clean

all:
	@scripts/install-deps build
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS)

demo: all
	build/shoal train examples/txhousing.csv --by city --target sales \
	  --features year,month,median,listings -o build/demo.shoal
	build/shoal predict build/demo.shoal examples/txhousing.csv -o build/demo.csv
	@echo; build/shoal info build/demo.shoal | tail -n 47 | head -n 8
	@echo "..."; echo "All 46 cities: build/shoal info build/demo.shoal. Predictions: build/demo.csv"

test asan tsan:
	@scripts/install-deps test
	cmake --preset $@ $(CMAKE_FLAGS)
	cmake --build --preset $@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS)

lint:
	scripts/lint

clean:
	rm -rf build build-asan build-tsan
