# Each target installs the packages that it needs, and works in build/. CMake does the building.

MAKEFLAGS += --no-print-directory
PYTHON = build/venv/bin/python
PACKAGE = -DTWITE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON)
EVERYTHING = -DTWITE_TESTS=ON -DTWITE_CLUSTER=ON -DTWITE_OPENCL=ON -DTWITE_FPGA=ON \
             -DTWITE_SOAPY=ON $(PACKAGE)
ASAN = -DTWITE_TESTS=ON -DTWITE_OPENCL=ON -DTWITE_SANITIZE=address,undefined
DEVICE = opencl
ARM = -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
      -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_EXE_LINKER_FLAGS=-static

.PHONY: all cluster opencl gpu-check fpga-sim fpga-route deb wheel demo test test-all test-build \
        test-sanitized test-sanitized-all test-neon test-wheel fuzz lint lint-all clean bench \
        bench-spectrum bench-inputs bench-fft bench-cosine bench-fixed bench-image bench-meters bench-roofline \
        bench-mpi bench-offload bench-python bench-options bench-live bench-pulsars bench-lines soapy demo-live
.NOTPARALLEL:
.SILENT:

all:
	scripts/install-packages build
	scripts/build build

cluster:
	scripts/install-packages build cluster
	scripts/build build -DTWITE_CLUSTER=ON

opencl:
	scripts/install-packages build opencl
	scripts/build build -DTWITE_OPENCL=ON

soapy:
	scripts/install-packages build soapy
	scripts/build build -DTWITE_SOAPY=ON

gpu-check:
	scripts/install-packages opencl
	scripts/build build/gpu -DTWITE_COMMANDS=OFF -DTWITE_FFTW=OFF -DTWITE_MPI=OFF -DTWITE_INSTALL=OFF \
	    -DTWITE_OPENCL=ON -DTWITE_GPU_CHECK=ON
	build/gpu/gpu_check $(DEVICE)
	build/gpu/gpu_race $(DEVICE) $(GIB)

fpga-sim:
	scripts/install-packages build fpga
	scripts/build build -DTWITE_FPGA=ON

fpga-route:
	scripts/install-packages python
	scripts/install-python bench/fpga-requirements.txt
	$(PYTHON) bench/fpga_route.py $(ROUTE_OPTIONS)

deb: all
	scripts/install-packages deb
	cd build && cpack

wheel:
	scripts/install-packages build extension wheel
	scripts/install-python packaging/wheel/requirements.txt
	packaging/wheel/build-libraries build/wheel-parts
	$(PYTHON) packaging/wheel/build.py build/wheel-parts build/wheel

demo: all
	scripts/demo

demo-live: all
	scripts/demo-live

test: test-build
	$(PYTHON) tests/run.py build --pytest -m 'not slow'

test-all: demo lint-all test-neon fuzz test-sanitized-all test-wheel test-build
	$(PYTHON) tests/run.py build --pytest --ignore tests/project/test_wheel.py

test-wheel: all wheel
	scripts/install-packages debootstrap
	scripts/install-python tests/requirements.txt
	$(PYTHON) -m pytest -q -rs tests/project/test_wheel.py

test-build:
	scripts/install-packages build test extension deb manual cluster opencl pocl fpga yosys \
	    soapy browser
	scripts/install-python tests/requirements.txt
	scripts/build build $(EVERYTHING)

test-sanitized:
	scripts/install-packages build python test opencl
	scripts/build build/asan $(ASAN)
	python3 tests/run.py build/asan --tiers ''

test-sanitized-all:
	scripts/install-packages build test opencl pocl browser
	scripts/install-python tests/requirements.txt
	scripts/build build/asan $(ASAN)
	$(PYTHON) tests/run.py build/asan --pytest -m 'not unsanitized' --ignore tests/python
	scripts/build build/tsan -DTWITE_TESTS=ON -DTWITE_SANITIZE=thread
	$(PYTHON) tests/run.py build/tsan --launcher 'setarch -R' --tiers '' \
	    --pytest -m races --ignore tests/python

test-neon:
	scripts/install-packages build python arm
	scripts/build build/neon $(ARM) -DTWITE_TESTS=ON -DTWITE_COMMANDS=OFF -DTWITE_WERROR=ON
	python3 tests/run.py build/neon --launcher qemu-aarch64 --tiers generic neon

fuzz:
	scripts/install-packages build test fuzz
	scripts/install-python tests/requirements.txt
	scripts/build build/fuzz -DCMAKE_C_COMPILER=clang -DTWITE_FUZZ=ON -DTWITE_FFTW=OFF \
	    -DTWITE_SANITIZE=address,undefined
	$(PYTHON) tests/fuzz/run.py build/fuzz $(FUZZ_OPTIONS)

# It builds where `make test` does, so that the two compile everything once.
lint lint-all:
	scripts/install-packages build test extension fuzz lint cluster opencl fpga soapy
	scripts/install-python .ci/lint-requirements.txt
	scripts/build build $(EVERYTHING) -DTWITE_BENCH=ON -DTWITE_WERROR=ON
	scripts/lint $(if $(filter lint-all,$@),--all)

bench: bench-spectrum bench-inputs bench-fixed bench-fft bench-cosine bench-image bench-meters \
       bench-roofline bench-mpi bench-offload bench-python bench-options bench-live bench-pulsars bench-lines

bench-spectrum bench-inputs bench-fixed bench-fft bench-cosine:
	scripts/install-packages build bench
	scripts/install-python bench/requirements.txt
	scripts/build build -DTWITE_BENCH=ON
	bench/build-fftw.sh build/fftw
	$(PYTHON) bench/$(@:bench-%=%).py $(BENCH_OPTIONS)

bench-options bench-live bench-pulsars bench-lines: all
	scripts/install-packages python
	scripts/install-python bench/requirements.txt
	$(PYTHON) bench/$(@:bench-%=%).py $(BENCH_OPTIONS)

bench-image: all
	scripts/install-packages python photographs
	scripts/install-python bench/requirements.txt
	$(PYTHON) bench/image.py $(BENCH_OPTIONS)

bench-meters: all
	scripts/install-packages python
	scripts/install-python bench/requirements.txt
	$(PYTHON) bench/meter_polling.py $(BENCH_OPTIONS)

bench-roofline:
	scripts/install-packages build python bench
	scripts/install-python bench/requirements.txt
	scripts/build build -DTWITE_BENCH=ON
	$(PYTHON) bench/roofline.py $(BENCH_OPTIONS)

bench-mpi:
	scripts/install-packages build python bench cluster
	scripts/install-python bench/requirements.txt
	scripts/build build -DTWITE_BENCH=ON -DTWITE_CLUSTER=ON
	$(PYTHON) bench/mpi.py $(BENCH_OPTIONS)

bench-offload:
	scripts/install-packages build bench opencl pocl fpga
	scripts/build build -DTWITE_BENCH=ON -DTWITE_OPENCL=ON -DTWITE_FPGA=ON
	build/offload_race $(BENCH_OPTIONS)
	build/twite bench offload

bench-python:
	scripts/install-packages build extension
	scripts/install-python bench/requirements.txt
	scripts/build build $(PACKAGE)
	PYTHONPATH=build/python $(PYTHON) bench/package.py $(BENCH_OPTIONS)

clean:
	rm -rf build
