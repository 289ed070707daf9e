# make            build build/release/bin/starbit and starbit-bench
# make demo       time the Star Schema Benchmark with and without join indexes
# make test       run the tests
# make sanitize   run them under AddressSanitizer and UndefinedBehaviorSanitizer
# make lint       check the format, and run clang-tidy, ruff and mypy
# make format     format the sources
#
# Each first installs the packages that it lacks.

JOBS ?= $(shell nproc)
WERROR ?= OFF
# Other versions format and warn differently.
CLANG_FORMAT ?= clang-format-14
CLANG_TIDY ?= clang-tidy-14
PYTHON_LINTERS := ruff==0.17.8 mypy==2.5.0

RELEASE := build/release
SANITIZE := build/sanitize
LINTERS := build/linters

sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
configure = cmake -S . -G Ninja --log-level=WARNING -DSTARBIT_WERROR=$(WERROR) -B
run_tests = ctest --output-on-failure --no-tests=error --timeout 900 -j $(JOBS) --test-dir

.PHONY: all demo test sanitize lint format linters clean
.NOTPARALLEL:

all:
	@scripts/install-packages build
	$(configure) $(RELEASE)
	cmake --build $(RELEASE) -j $(JOBS) --target starbit starbit-bench

demo: all
	$(RELEASE)/bin/starbit-bench ssb --scale 1

test:
	@scripts/install-packages build test
	$(configure) $(RELEASE) -DSTARBIT_BUILD_TESTS=ON
	cmake --build $(RELEASE) -j $(JOBS)
	$(run_tests) $(RELEASE)

sanitize:
	@scripts/install-packages build test sanitize
	$(configure) $(SANITIZE) -DSTARBIT_BUILD_TESTS=ON -DSTARBIT_SANITIZE=address,undefined
	cmake --build $(SANITIZE) -j $(JOBS)
	UBSAN_OPTIONS=print_stacktrace=1 $(run_tests) $(SANITIZE)

lint: linters
	$(CLANG_FORMAT) --dry-run --Werror $(call sources,'*.cc' '*.h')
	$(LINTERS)/bin/ruff format --check $(call sources,'*.py')
	$(LINTERS)/bin/ruff check $(call sources,'*.py')
	$(LINTERS)/bin/mypy $(call sources,'*.py')
	@scripts/install-packages build test
	$(configure) $(RELEASE) -DSTARBIT_BUILD_TESTS=ON
	scripts/run_clang_tidy.py $(RELEASE) --clang-tidy $(CLANG_TIDY) --jobs $(JOBS)

format: linters
	$(CLANG_FORMAT) -i $(call sources,'*.cc' '*.h')
	$(LINTERS)/bin/ruff format $(call sources,'*.py')

linters:
	@scripts/install-packages lint
	@scripts/make-venv $(LINTERS) $(PYTHON_LINTERS)

clean:
	rm -rf build
