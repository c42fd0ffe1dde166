# Thin wrappers over the presets in CMakePresets.json. Each first installs what is missing.

JOBS ?= $(shell nproc 2>/dev/null || sysctl -n hw.ncpu)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
FUZZ_SECONDS ?= 60
SHOAL_SOURCES ?= $(CURDIR)/build/sources

# The tests for `make races`: every suite of the pools, the training loop and the scheduler, and any
# test with one of these in its name. Under ThreadSanitizer, jobs under mpirun take minutes each.
# The preset `races` builds only the files that have such names.
THREADED = Thread|Swarm|^GpuJobs|^TwoGpus|InFlight|^Cuda\.
races: CHOICE = -R '(^|/)($(shell scripts/suites base train | grep -v Mpi | paste -sd'|'))\.|$(THREADED)'

.PHONY: all demo mixing-net wheel windows check test asan tsan races fuzz plain-tests dist docs lint clean

all:
	@scripts/install-deps build
	cmake --preset release $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS)

demo: all
	build/shoal train examples/txhousing.csv --by city --time year,month --target sales \
	  --features sales --horizon 6 -o build/demo.shoal --report build/demo.html
	build/shoal forecast build/demo.shoal examples/txhousing.csv --quantiles 0.1,0.9 -o build/demo.csv
	@echo; head -n 4 build/demo.csv
	@echo "..."; echo "All forecasts are in build/demo.csv. Open build/demo.html in a browser."

# Trains the mixing net that the library ships, from synthetic series alone.
mixing-net: all
	cmake --build --preset release -j $(JOBS) --target mixing-net

check: plain-tests
	ctest --preset quick -j $(JOBS) $(CTEST_FLAGS)

test asan tsan races:
	@scripts/install-deps test
	cmake --preset $@ $(CMAKE_FLAGS)
	cmake --build --preset $@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS) $(CHOICE) $(CTEST_FLAGS)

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

wheel:
	JOBS=$(JOBS) scripts/manylinux $(CMAKE_FLAGS)

windows:
	@scripts/install-deps windows
	scripts/debian-sources $(SHOAL_SOURCES)
	cmake --preset windows -DSHOAL_SOURCES=$(SHOAL_SOURCES) $(CMAKE_FLAGS)
	cmake --build build-windows -j $(JOBS) --target shoal_cli warpctc
	scripts/wheel build-windows build-windows win_amd64

docs:
	@scripts/install-deps docs
	@scripts/python-env build/python
	build/python/bin/mkdocs build --strict --site-dir build/site

lint:
	scripts/lint

clean:
	rm -rf build build-asan build-tsan build-races build-manylinux build-windows build-macos
