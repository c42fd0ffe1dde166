# Thin wrappers over the presets in CMakePresets.json. Each first installs what is missing.

JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
FUZZ_SECONDS ?= 60

.PHONY: all demo wheel test asan tsan races fuzz plain-tests dist lint clean

all:
	@scripts/install-deps build
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS)

demo: all
	build/shoal train examples/txhousing.csv --by city --time year,month --target sales \
	  --features sales --horizon 6 --pooling blend -o build/demo.shoal --report build/demo.html
	build/shoal forecast build/demo.shoal examples/txhousing.csv --quantiles 0.1,0.9 -o build/demo.csv
	@echo; head -n 4 build/demo.csv
	@echo "..."; echo "All forecasts are in build/demo.csv. Open build/demo.html in a browser."

test asan tsan races:
	@scripts/install-deps test
	cmake --preset $@ $(CMAKE_FLAGS)
	cmake --build --preset $@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS) $(CTEST_FLAGS)

# It links the plain build's tests with the instrumented library.
asan: plain-tests

# Each target for so many seconds, or with FUZZ=csv that one alone.
fuzz: plain-tests
	cmake --preset asan $(CMAKE_FLAGS) -DSHOAL_FUZZ_SECONDS=$(FUZZ_SECONDS)
	cmake --build --preset asan -j $(JOBS) --target fuzz$(addprefix _,$(FUZZ))

plain-tests:
	@scripts/install-deps test
	cmake --preset test $(CMAKE_FLAGS)
	cmake --build --preset test -j $(JOBS)

dist: plain-tests
	cmake --build --preset test -j $(JOBS) --target dist

wheel: all
	@scripts/install-deps wheel
	scripts/wheel build build

lint:
	scripts/lint

clean:
	rm -rf build build-asan build-tsan build-races
