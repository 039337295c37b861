# The benchmarks. docs/benchmarks.md explains the variables.
BENCH_SCALE ?= 1
BENCH_PEERS ?= 1
BENCH_KEEP ?= 0
BENCH_JAVA_OPTIONS ?=

BENCH_OUT := build/bench
BENCH_SOURCES := $(shell find tests/bench/java -name '*.java')
BENCH_PATH = $(HADOOP_OUT)/tests.jar:$(HADOOP_TEST_PATH)
BENCH_COMMA := ,

.PHONY: bench run-bench bench-wide run-bench-wide

bench:
	@$(INSTALL_PACKAGES) build cluster java test
	@$(MAKE) run-bench

# jute.maxbuffer lets ZooKeeper list a million children. With a hosts file Java asks no name server.
run-bench: build/bobbin build/bobbin-migrate \
           $(addprefix $(BENCH_OUT)/,write_floor bare_server heartbeat allocate recover admit slow_disk.so bench.jar)
	@echo "127.0.0.1 localhost $$(uname -n)" >$(BENCH_OUT)/hosts
	@java -Xms4g -Xmx4g -Djute.maxbuffer=268435456 -Djdk.net.hosts.file=$(BENCH_OUT)/hosts \
	    -Dlog4j.configuration=file:tests/bench/log4j.properties -Dbench.build=$(abspath build) \
	    -Dbench.scale=$(BENCH_SCALE) -Dbench.peers=$(BENCH_PEERS) -Dbench.keep=$(BENCH_KEEP) $(BENCH_JAVA_OPTIONS) \
	    -cp $(BENCH_OUT)/bench.jar:$(BENCH_PATH) bobbin.bench.Main $(subst $(BENCH_COMMA), ,$(ONLY))

$(BENCH_OUT)/bench.jar: $(BENCH_SOURCES) $(HADOOP_OUT)/tests.jar
	@rm -rf $(BENCH_OUT)/classes
	@$(HADOOP_JAVAC) -cp $(BENCH_PATH) -d $(BENCH_OUT)/classes $(BENCH_SOURCES)
	jar --create --file $@ -C $(BENCH_OUT)/classes .

$(BENCH_OUT)/slow_disk.so: tests/bench/slow_disk.c
	@mkdir -p $(@D)
	@$(COMPILE) -shared $< -o $@

$(addprefix $(BENCH_OUT)/,write_floor bare_server heartbeat): $(BENCH_OUT)/%: \
    tests/bench/%.c tests/bench/floor.c build/libbobbin.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $^ $(CLIENT_LIBS) $(OWN_LIBS) -o $@

# A floor must have the same TLS engine as bobbin.
$(BENCH_OUT)/bare_server: $(call objects,rpc/nng_transfers.c rpc/server/tls_engine.c rpc/server/joiner.c \
                                         store/replica/tls.c $(wildcard base/*.c))
$(BENCH_OUT)/bare_server: OWN_LIBS := -lssl -lcrypto

$(addprefix $(BENCH_OUT)/,allocate recover admit): $(BENCH_OUT)/%: $(call objects,tests/bench/%.c tests/bench/rig.c) $(CORE)
	@mkdir -p $(@D)
	@$(LINK) $^ $(LIBS) -o $@

bench-wide:
	@$(INSTALL_PACKAGES) build cluster java test
	@$(MAKE) run-bench-wide

run-bench-wide: build/bobbin build/bobbin-migrate $(BENCH_OUT)/wide $(VENV)/ready $(PYTHON_PROTOCOL) \
                $(call hadoop_libraries,$(HADOOP_TESTED))
	@PYTHONPATH=tests/support:build/python $(VENV)/bin/python -B tests/bench/wide --only '$(value ONLY)' \
	    $(if $(SEED),--seed $(SEED)) $(if $(STORES),--keep $(abspath $(STORES)))

$(BENCH_OUT)/wide: $(call objects,$(wildcard tests/bench/wide/*.c)) $(CLIENT)
	@mkdir -p $(@D)
	@$(LINK) $^ $(CLIENT_LIBS) -o $@
