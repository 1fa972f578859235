# Short commands around CMake. Each installs what it lacks first. CONTRIBUTING.md describes them.

PREFIX ?= /usr/local
JOBS ?= $(shell env -u OMP_NUM_THREADS nproc)
WERROR ?= OFF
CLANG_RELEASE ?= 16
FUZZ_CXX ?= clang++-19
FUZZ_SECONDS ?= 600

release := build/release
sanitize := build/sanitize
clang := build/clang
aarch64 := build/aarch64
gpu := build/gpu
wheel := build/wheel
venv := .venv/bin
tools := $(addprefix tools-,library build test lint docs hosts bundle fuzz clang aarch64)

# Expanded as a recipe starts, and so after the tools have been installed.
ccache = $(shell command -v ccache)
launchers = $(foreach language,C CXX CUDA,CMAKE_$(language)_COMPILER_LAUNCHER=$(ccache))
cmake_env = CXX="$$(scripts/find-compiler.sh)" $(launchers)
# Debian holds one release of LLVM's OpenMP runtime at a time, which need not be this Clang's.
llvm_folder = $(dir $(firstword $(shell ls /usr/lib/llvm-*/lib/$1 2>/dev/null)))
clang_env = CC=clang-$(CLANG_RELEASE) CXX=clang++-$(CLANG_RELEASE) \
	$(addprefix CXXFLAGS=-idirafter,$(call llvm_folder,clang/*/include/omp.h)) \
	$(addprefix LIBRARY_PATH=,$(call llvm_folder,libomp.so))
cmake_flags = -G Ninja --log-level=NOTICE --no-warn-unused-cli $(addprefix -D,$(launchers)) \
	-DRICCI_WARNINGS_AS_ERRORS=$(WERROR)
cpp_parts = $(foreach part,CLI EXAMPLES MPI PYTHON TESTS,-DRICCI_BUILD_$(part)=ON) \
	-DPython_EXECUTABLE="$(CURDIR)/$(venv)/python"
ctest = ctest --parallel $(JOBS) --output-on-failure --no-tests=error --progress --test-dir
pytest = RICCI_COMMAND="$(CURDIR)/$(release)/bin/ricci" PYTHONPATH="$(CURDIR)/$(release)/python" \
	RICCI_SIMULATED_PLUGIN="$(CURDIR)/$(release)/tests/device/libsimulated_plugin.so" \
	$(venv)/python -m pytest

export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
# With paths made relative, ccache serves one compilation of the library to every build that lies
# two folders below the sources: the release, the add_subdirectory test and the wheel.
export CCACHE_BASEDIR := $(CURDIR)

.NOTPARALLEL:
.PHONY: build install dist docs demo bench-cpp test test-cpp test-python test-threads test-sanitize \
	test-packaging test-hosts test-clang test-aarch64 fuzz gpu-bundle lint format clean configure \
	build-all build-sanitize $(tools)

build: tools-build
	$(cmake_env) cmake -B $(release) $(cmake_flags) -DRICCI_BUILD_CLI=ON
	cmake --build $(release) --target ricci_cli ricci_bindings ricci_lapack ricci_plugins

install: build
	cmake --install $(release) --prefix "$(PREFIX)"

# Without isolation, since ccache then serves the release build's objects. CUDA's libraries are far
# larger than a wheel should be, and have packages of their own.
dist: tools-test
	rm -rf dist $(wheel)/*.whl
	$(venv)/python -m build --no-isolation --sdist
	$(cmake_env) $(venv)/python -m build --no-isolation --wheel --outdir $(wheel) -Cbuild-dir=$(wheel) \
		-Ccmake.define.RICCI_SELF_CONTAINED=ON -Ccmake.define.RICCI_WARNINGS_AS_ERRORS=$(WERROR)
	PATH="$(CURDIR)/$(venv):$$PATH" auditwheel repair --wheel-dir dist $(wheel)/*.whl \
		$(foreach name,cublas cusolver cusparse,--exclude 'lib$(name)*')

docs: tools-docs configure
	cmake --build $(release) --target ricci_python
	PYTHONPATH="$(CURDIR)/$(release)/python" $(venv)/python scripts/api_reference/generate.py \
		$(if $(filter ON,$(WERROR)),--strict) build/docs

demo: tools-library
	$(cmake_env) cmake -B $(release) $(cmake_flags) -DRICCI_BUILD_EXAMPLES=ON -DRICCI_BUILD_CLI=OFF
	cmake --build $(release) --target ricci_demo
	$(release)/examples/ricci_demo

bench-cpp: configure
	cmake --build $(release) --target ricci_bench

test: test-cpp test-python test-threads test-sanitize test-packaging

test-cpp: build-all
	$(ctest) $(release)

test-python: build-all
	$(pytest) tests/python tests/cli

test-threads: configure
	cmake --build $(release) --target ricci_thread_tests
	$(ctest) $(release) --build-config threads --label-regex threads

test-sanitize: build-sanitize
	ASAN_OPTIONS=handle_sigill=1 UBSAN_OPTIONS=print_stacktrace=1 $(ctest) $(sanitize)

test-packaging: build-all dist
	$(cmake_env) CCACHE_BASEDIR="$${TMPDIR:-/tmp}" SKBUILD_BUILD_DIR=$(wheel) \
		CMAKE_ARGS=-DRICCI_WARNINGS_AS_ERRORS=$(WERROR) $(pytest) tests/python -m packaging

# Not part of `make test`, since the hosts are a download of several gigabytes.
test-hosts: tools-hosts build-all
	$(pytest) tests/hosts

test-clang: tools-clang
	$(clang_env) cmake -B $(clang) $(cmake_flags) $(cpp_parts) \
		-DRICCI_WARNINGS_AS_ERRORS=ON -DRICCI_BUILD_CUDA=OFF -DRICCI_BUILD_FORTRAN=OFF \
		-DRICCI_CONSUMER_BINARY_DIR="$(CURDIR)/$(clang)-consumer"
	cmake --build $(clang)
	$(clang_env) $(ctest) $(clang)

test-aarch64: tools-aarch64
	cmake -B $(aarch64) $(cmake_flags) --toolchain cmake/aarch64.toolchain.cmake \
		-DRICCI_WARNINGS_AS_ERRORS=ON -DRICCI_BUILD_TESTS=ON -DRICCI_INSTALL=OFF \
		$(foreach part,C CLI CUDA LINALG MPI,-DRICCI_BUILD_$(part)=OFF)
	cmake --build $(aarch64)
	RICCI_TEST_SCALE=$${RICCI_TEST_SCALE:-0.2} $(ctest) $(aarch64) --label-regex kernels

fuzz: tools-fuzz configure
	cmake -B $(release) --log-level=NOTICE -DRICCI_FUZZ_COMPILER="$(FUZZ_CXX)"
	cmake --build $(release) --target ricci_fuzz
	tests/fuzz/run.sh $(release)/tests/fuzz $(FUZZ_SECONDS) $(JOBS) $(FUZZ_TARGETS)

# The build folder is laid out as the bundle is. It forgets its Python, which may be another by now.
gpu-bundle: tools-bundle
	python="$$(scripts/find-python.sh)" && rm -f $(gpu)/venv/bin/python* && \
		"$$python" -m venv --without-pip $(gpu)/venv
	$(venv)/python -m pip --python $(gpu)/venv/bin/python install --quiet --group module
	$(cmake_env) cmake -B $(gpu) $(cmake_flags) -U '*Python_*' -DRICCI_INSTALL=OFF \
		-DRICCI_BUILD_CUDA=ON -DRICCI_BUILD_TESTS=ON -DRICCI_BUILD_PYTHON=ON -DRICCI_BUILD_BENCHMARKS=ON \
		-DPython_EXECUTABLE="$(CURDIR)/$(gpu)/venv/bin/python" -DBLA_VENDOR=Generic \
		-DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON \
		-DCMAKE_RUNTIME_OUTPUT_DIRECTORY="$(CURDIR)/$(gpu)/bin" \
		-DCMAKE_LIBRARY_OUTPUT_DIRECTORY="$(CURDIR)/$(gpu)/lib"
	$(cmake_env) $(venv)/python scripts/gpu_bundle/assemble.py $(gpu) build/gpu-bundle \
		$(if $(DATA),--data "$(DATA)")

lint: tools-lint configure
	$(venv)/python scripts/check_includes.py
	scripts/clang-tools.sh check-format
	$(venv)/ruff format --check .
	$(venv)/ruff check .
	$(venv)/mypy
	scripts/clang-tools.sh tidy $(release) $(JOBS)

format: tools-lint
	scripts/clang-tools.sh format
	$(venv)/ruff format .

clean:
	rm -rf build

configure: tools-test
	$(cmake_env) cmake -B $(release) $(cmake_flags) $(cpp_parts) -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
		-DRICCI_BUILD_FORTRAN=ON -DRICCI_BUILD_BENCHMARKS=ON \
		-DRICCI_CONSUMER_BINARY_DIR="$(CURDIR)/build/consumer"

build-all: configure
	cmake --build $(release)

build-sanitize: tools-test
	$(cmake_env) cmake -B $(sanitize) $(cmake_flags) -DRICCI_SANITIZE=ON -DRICCI_BUILD_TESTS=ON \
		-DRICCI_BUILD_CLI=OFF -DRICCI_INSTALL=OFF \
		-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-Og -g1"
	cmake --build $(sanitize)

$(tools): tools-%:
	@CLANG_RELEASE=$(CLANG_RELEASE) scripts/setup.sh $*
