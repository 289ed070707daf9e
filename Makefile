# make            build the programs and the shared library in build/release
# make python     build the Python package too, in build/release/python
# make demo       time the Star Schema Benchmark with and without join indexes
# make bench      compare with DuckDB and ClickHouse, and rewrite docs/benchmarks.md
# make test       run the tests
# make limits     check answers and resident memory under a memory limit
# make tpc        check the answers of TPC-H and TPC-DS against DuckDB, at a small scale
# make connectors run the tests of SQLAlchemy, dbt and ADBC
# make s3         check the model of commits to an object store, and test on a real MinIO
# make sanitize   run the tests and fuzzers under AddressSanitizer and UndefinedBehaviorSanitizer
# make races      run the concurrent ones under ThreadSanitizer
# make fuzz       compare random queries with DuckDB; FUZZ gives other arguments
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
FUZZ ?= 1 400 --rounds 8 --large 0.25 --settings 4
FUZZ_ORACLE := duckdb==2.0.1
# Clang instruments code several times faster than GCC.
SANITIZE_CXX ?= clang++-14
SANITIZE_CC ?= clang-14
# The tests, and modes of the SQL tests, that would tell the sanitizers least for their time.
UNSANITIZED ?= *FlightsTest.*:medium.*:no_broadcast.*:hash.*:key_scan.*:no_optimizer.*

RELEASE := build/release
SANITIZE := build/sanitize
RACES := build/races
LINTERS := build/linters
PYTHON_TESTS := build/python-tests
CONNECTORS := build/connectors
OLD_SQLALCHEMY := build/sqlalchemy-1.4

sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))
cxx_sources = $(call sources,'*.c' '*.cc' '*.h')
python_sources = $(call sources,'*.py' '*.pyi')
configure = cmake -S . -G Ninja --log-level=WARNING -DSTARBIT_WERROR=$(WERROR) -B
sanitized = -DSTARBIT_BUILD_TESTS=ON -DCMAKE_BUILD_TYPE=Debug \
	-DCMAKE_CXX_COMPILER=$(SANITIZE_CXX) -DCMAKE_C_COMPILER=$(SANITIZE_CC) \
	-DCMAKE_CXX_FLAGS_DEBUG=-gline-tables-only -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold
run_tests = ctest --output-on-failure --no-tests=error --timeout 900 -j $(JOBS) --test-dir

.PHONY: all python demo bench test limits tpc fuzz connectors s3 sanitize races lint format configure-tests linters clean
.NOTPARALLEL:

all:
	@scripts/install-packages build python
	$(configure) $(RELEASE)
	cmake --build $(RELEASE) -j $(JOBS) --target starbit starbit-bench starbit_shared

python: configure-tests
	cmake --build $(RELEASE) -j $(JOBS) --target starbit starbit-bench starbit_python

demo: all
	$(RELEASE)/bin/starbit-bench ssb --scale 1

bench: python
	bench/compare.py --scale 10 --threads 2 --output docs/benchmarks --page docs/benchmarks.md

test: configure-tests
	cmake --build $(RELEASE) -j $(JOBS)
	$(run_tests) $(RELEASE)

limits: python
	$(PYTHON_TESTS)/bin/python tests/limits/memory_matrix.py $(RELEASE)/bin/starbit

tpc: all
	@scripts/make-venv $(PYTHON_TESTS) $(FUZZ_ORACLE)
	$(PYTHON_TESTS)/bin/python bench/compare.py tpc --tpc-scale 0.1 --runs 1 --reload starbit \
		--programs $(RELEASE)/bin --work-dir build/tpc-answers

fuzz: python
	@scripts/make-venv $(PYTHON_TESTS) $(FUZZ_ORACLE)
	PYTHONPATH=$(RELEASE)/python $(PYTHON_TESTS)/bin/python tests/fuzz/fuzz_star.py --jobs $(JOBS) $(FUZZ)

connectors: export PYTHONPATH = $(abspath $(RELEASE))/python
connectors: python
	@scripts/make-venv $(CONNECTORS) -r python/requirements-test.txt -r tests/connectors/requirements.txt
	@scripts/make-venv $(OLD_SQLALCHEMY) pytest==9.2.0 sqlalchemy==1.4.54
	$(CONNECTORS)/bin/pytest -q -p dbt.tests.fixtures.project tests/connectors
	$(CONNECTORS)/bin/pytest -q tests/connectors/sqlalchemy_suite
	$(OLD_SQLALCHEMY)/bin/pytest -q tests/connectors/test_sqlalchemy.py

s3: python
	cmake --build $(RELEASE) -j $(JOBS) --target oracle_test
	scripts/check-model
	PYTHONPATH=$(abspath $(RELEASE))/python:$(abspath bench) $(PYTHON_TESTS)/bin/pytest -q tests/s3

sanitize:
	@scripts/install-packages build python test sanitize
	$(configure) $(SANITIZE) $(sanitized) -DSTARBIT_SANITIZE=address,undefined -DSTARBIT_BUILD_FUZZERS=ON
	cmake --build $(SANITIZE) -j $(JOBS)
	UBSAN_OPTIONS=print_stacktrace=1 STARBIT_ORACLE_SEEDS=1-2 GTEST_FILTER='-$(UNSANITIZED)' \
		$(run_tests) $(SANITIZE)

races:
	@scripts/install-packages build test sanitize
	$(configure) $(RACES) $(sanitized) -DSTARBIT_SANITIZE=thread -DSTARBIT_PARQUET=OFF
	cmake --build $(RACES) -j $(JOBS) --target api_test
	$(RACES)/bin/api_test --gtest_filter='*Concurrent*'

lint: linters configure-tests
	$(CLANG_FORMAT) --dry-run --Werror $(cxx_sources)
	$(LINTERS)/bin/ruff format --check $(python_sources)
	$(LINTERS)/bin/ruff check $(python_sources)
	$(LINTERS)/bin/mypy $(call sources,'bench/*.py' 'python/starbit/*.py' 'scripts/*.py')
	$(LINTERS)/bin/mypy --explicit-package-bases $(call sources,'python/dbt/*.py')
	$(LINTERS)/bin/mypy $(call sources,'examples/*.py')
	scripts/run_clang_tidy.py $(RELEASE) --clang-tidy $(CLANG_TIDY) --jobs $(JOBS)

format: linters
	$(CLANG_FORMAT) -i $(cxx_sources)
	$(LINTERS)/bin/ruff format $(python_sources)

configure-tests:
	@scripts/install-packages build python test
	@scripts/make-venv $(PYTHON_TESTS) -r python/requirements-test.txt
	$(configure) $(RELEASE) -DSTARBIT_BUILD_TESTS=ON -DSTARBIT_BUILD_PYTHON=ON \
		-DPython_EXECUTABLE=$(abspath $(PYTHON_TESTS))/bin/python

linters:
	@scripts/install-packages lint
	@scripts/make-venv $(LINTERS) $(PYTHON_LINTERS)

clean:
	rm -rf build
