# The tests and linters. Criterion covers the code from within; pytest drives the real programs from outside.
VENV := build/venv
BIOME := build/node/node_modules/.bin/biome
PYTHON_PROTOCOL := build/python/protocol_pb2.py
UNIT_SOURCES := $(wildcard $(foreach folder,support $(FOLDERS),tests/$(folder)/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,build/fuzz/fuzz-%,$(filter-out %/fuzz.c,$(wildcard tests/fuzz/*.c)))
C_FILES = $(shell find include $(FOLDERS) tests examples -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^\#!/.*sh$$' .ci packaging tools tests) packaging/completion.bash

.PHONY: test cases test-tools test-unit test-programs test-faults torture flavours screenshot
.PHONY: lint lint-c lint-scripts lint-page lint-go

# The suites spend much of their time waiting, so they run side by side, the longest first.
test:
	@$(INSTALL_PACKAGES) build cluster test java deb
	$(MAKE) test-tools $(HADOOP_OUT)/tests.jar build/cases
	$(MAKE) --keep-going --output-sync=target test-hadoop test-faults test-programs test-unit cases SCRIPTS_PLAYED=100

flavours: $(PROTO_HEADERS)
	$(MAKE) FLAVOUR=asan build/asan/bobbin build/asan/bobbin-without-raft build/asan/bobbin-migrate build/asan/unit build/asan/holder build/asan/tenant build/asan/driver build/asan/cases
	$(MAKE) FLAVOUR=tsan build/tsan/bobbin build/tsan/stress
	$(MAKE) FLAVOUR=fuzz CC=clang $(FUZZERS)

# A leak fails the run only if it aborts.
test-unit: flavours
	ASAN_OPTIONS=abort_on_error=1 build/asan/unit

CASES ?= $(wildcard tests/cases/*.json)
cases:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) --silent build/cases
	@build/cases $(CASES)

test-tools: all flavours build/shim.so build/churn build/witness build/checker build/promtool \
            $(VENV)/ready $(PYTHON_PROTOCOL) $(call hadoop_libraries,$(HADOOP_TESTED))

test-programs: test-tools
	$(VENV)/bin/pytest -q --ignore=tests/torture $(PYTEST)

test-faults: test-tools
	$(VENV)/bin/pytest -q tests/torture $(if $(ONLY),-k '$(ONLY)') $(PYTEST)

torture:
	@$(INSTALL_PACKAGES) build cluster test java
	TORTURE=1 $(MAKE) test-faults

# The README's picture. build/screenshots/ gets every view, light, dark and narrow.
screenshot:
	@$(INSTALL_PACKAGES) build test screenshot
	$(MAKE) build/bobbin $(VENV)/ready $(PYTHON_PROTOCOL)
	PYTHONPATH=tests/support:build/python $(VENV)/bin/python tests/dashboard/screenshots.py build/screenshots
	cp build/screenshots/readme.png docs/dashboard.png

# libnng exports the names that Criterion needs from libnanomsg, so that one must come first.
$(OUT)/unit: $(call objects,$(UNIT_SOURCES) tools/shared/times.c) $(CORE)
	@$(LINK) $^ -lcriterion -Wl,--no-as-needed -l:libnanomsg.so.5 $(LIBS) -o $@

$(addprefix $(OUT)/,stress holder tenant churn witness): $(OUT)/%: \
    $(call objects,tests/torture/%.c tests/support/samples.c) $(CORE)
	@$(LINK) $^ $(LIBS) -o $@

# What `make RAFT=no` links.
$(OUT)/bobbin-without-raft: $(COMMAND) $(filter-out $(call objects,$(ENGINE.$(RAFT))),$(CORE)) $(call objects,$(ENGINE.no))
	@$(LINK) $^ $(filter-out -lraft,$(LIBS)) -o $@

$(OUT)/driver: $(call objects,tests/differential/driver.c) $(CORE)
	@$(LINK) $^ $(LIBS) -o $@

$(OUT)/cases: $(call objects,$(wildcard tests/cases/*.c) tests/support/conf.c tests/support/tableau.c) $(CORE)
	@$(LINK) $^ $(LIBS) -o $@

$(OUT)/fuzz-%: $(call objects,tests/fuzz/%.c tests/fuzz/fuzz.c tests/support/samples.c tests/support/conf.c) $(CORE)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

$(OUT)/fuzz-calls: $(call objects,tests/support/stage.c)
$(OUT)/fuzz-line: $(call objects,tools/migrate/line.c)
$(OUT)/fuzz-names: $(call objects,tools/migrate/names.c)
$(OUT)/fuzz-reserve: $(call objects,tools/shared/definition.c tools/shared/options.c tools/shared/times.c)
$(OUT)/fuzz-trace: $(call objects,$(filter-out %/report.c %/report_page.c,$(wildcard tools/simulate/*.c)))
$(OUT)/fuzz-zookeeper: $(call objects,tools/migrate/names.c tools/migrate/zookeeper_names.c)

$(VENV)/ready: tests/requirements.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(PYTHON_PROTOCOL): $(PROTOS)
	@mkdir -p $(@D)
	protoc --python_out=$(@D) records/*.proto scheduler/calls.proto store/format.proto store/replica/replica.proto
	protoc --proto_path=rpc --python_out=$(@D) --pyi_out=$(@D) rpc/protocol.proto

build/shim.so: tests/torture/shim.c
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -shared -fPIC $< -o $@

build/checker: $(wildcard tests/torture/checker/*)
	cd tests/torture/checker && go build -buildvcs=false -o $(CURDIR)/$@

# Installing its package would also start a Prometheus server, on every interface.
build/promtool:
	@mkdir -p $(@D)
	cd $(@D) && apt-get -qq download prometheus
	dpkg-deb --fsys-tarfile $(@D)/prometheus_*.deb | tar -x -C $(@D) --strip-components=3 ./usr/bin/promtool
	rm $(@D)/prometheus_*.deb

lint:
	@$(INSTALL_PACKAGES) build cluster test java lint
	$(MAKE) lint-c lint-scripts lint-page lint-go lint-java

lint-c: $(addprefix tidy/,$(filter %.c,$(C_FILES)))
	@clang-format --dry-run --Werror $(C_FILES)
	@tests/lint-includes

tidy/%: $(PROTO_HEADERS)
	@report=$$(clang-tidy --quiet $* -- $(LANGUAGE) $(WARNINGS) 2>&1) || { echo "$$report"; exit 1; }

lint-scripts: $(VENV)/ready $(PYTHON_PROTOCOL)
	shellcheck $(SCRIPTS)
	$(VENV)/bin/ruff check --quiet examples tests
	$(VENV)/bin/ruff format --quiet --diff examples tests
	$(VENV)/bin/mypy examples

# Node.js from elsewhere brings its own npm, with which Debian's conflicts.
$(BIOME):
	@command -v npm >/dev/null || $(INSTALL_PACKAGES) npm
	npm install --silent --no-save --no-audit --no-fund --ignore-scripts --prefix build/node @biomejs/biome@2.3.11

lint-page: $(BIOME)
	$(BIOME) ci --error-on-warnings --colors=off rpc/dashboard/page

lint-go:
	cd tests/torture/checker && go vet . && ! gofmt -d . | grep .
