# Everything is built under build/. FLAVOUR picks the compiler flags and the folder for objects.
FLAVOUR ?= release
CFLAGS ?= -O2 -g
MAKEFLAGS += --no-print-directory --no-builtin-rules $(if $(filter 0,$(MAKELEVEL)),-j$(shell expr $$(nproc) + 1))

OUT := $(if $(filter release,$(FLAVOUR)),build,build/$(FLAVOUR))
GENERATED := build/generated
INSTALL_PACKAGES := tools/setup/install-packages

FLAGS.release := -D_FORTIFY_SOURCE=2 -fstack-protector-strong
INLINED := -O3 -flto -fno-semantic-interposition
FLAGS.asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS.tsan := -O1 -fsanitize=thread
FLAGS.fuzz := $(FLAGS.asan) -fsanitize=fuzzer-no-link
LANGUAGE := -std=c17 -ffp-contract=off -D_GNU_SOURCE -I. -Iinclude -isystem $(GENERATED)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(FLAGS.$(FLAVOUR)) -fPIC -pthread
LINK = $(CC) $(CFLAGS) $(FLAGS.$(FLAVOUR)) $(if $(filter release,$(FLAVOUR)),-flto=auto) -Wl,-z,relro,-z,now $(LDFLAGS) -pthread
LIBS := -lnng -llmdb -lprotobuf-c -ljansson -lisal -lzstd -lssl -lcrypto -luriparser -lunistring -lexpat -lroaring -lm
LIBS += -lmicrohttpd -lyajl -lsystemd

# Only a cluster needs libraft. One before 0.22.1 loses acknowledged writes, and counts as none.
RAFT ?= $(shell $(CC) $(CPPFLAGS) $(LANGUAGE) -E store/replica/libraft.h >/dev/null 2>&1 && echo yes || echo no)
RAFT := $(RAFT)
ENGINE.yes := store/replica/engine.c store/replica/dialect.c
ENGINE.no := store/replica/no_engine.c
LIBS += $(if $(filter yes,$(RAFT)),-lraft)

FOLDERS := base records scheduler store rpc tools
SOURCES := $(filter-out $(ENGINE.yes) $(ENGINE.no),$(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))) $(ENGINE.$(RAFT))
PROTOS := $(wildcard $(FOLDERS:=/*.proto) $(FOLDERS:=/*/*.proto))
PROTO_HEADERS := $(PROTOS:%.proto=$(GENERATED)/%.pb-c.h)
objects = $(patsubst %.c,$(OUT)/objects/%.o,$(patsubst %.proto,%.pb-c.c,$(1)))
CORE := $(call objects,$(filter-out tools/%,$(SOURCES)) $(PROTOS))

COMMAND := $(call objects,$(filter-out tools/migrate/%,$(filter tools/%,$(SOURCES))))
MIGRATE := $(call objects,$(filter tools/migrate/%,$(SOURCES)))
MIGRATE_LIBS := -lleveldb -lzookeeper_st
CLIENT_RECORDS := $(addprefix records/,decimal.c ids.c message.c record_id.c resources.c) $(wildcard records/*.proto)
CLIENT := $(call objects,$(wildcard base/*.c rpc/*.c rpc/client/*.c) $(CLIENT_RECORDS) rpc/protocol.proto \
    scheduler/calls.proto)
CLIENT_LIBS := -lnng -lprotobuf-c -lunistring

.PHONY: FORCE all demo demo-cluster clean
all: $(OUT)/bobbin $(OUT)/bobbin-migrate $(OUT)/libbobbin.so $(OUT)/libbobbin.a

$(OUT)/bobbin: $(COMMAND) $(CORE)
	@$(LINK) $^ $(LIBS) -o $@

# The same program with `import` and `export` themselves, so that the server does not need their libraries.
$(OUT)/bobbin-migrate: $(filter-out %/tools/shared/delegate.o,$(COMMAND)) $(MIGRATE) $(CORE)
	@$(LINK) $^ $(LIBS) $(MIGRATE_LIBS) -o $@

$(OUT)/libbobbin.so: $(CLIENT) rpc/client/libbobbin.map
	@$(LINK) -shared -Wl,--no-undefined,-soname,libbobbin.so.0,--version-script=$(lastword $^) $(CLIENT) $(CLIENT_LIBS) -o $@.0
	ln -sf libbobbin.so.0 $@

# The library holds this one, and is not put together by the compiler.
$(call objects,scheduler/calls.proto): FLAGS.release += -fno-lto

# One object with only the public names and those of rpc/nng_transfers.c, so that ours cannot clash with a program's own.
$(OUT)/libbobbin.a: $(CLIENT)
	$(LD) -r $^ -o $(OUT)/objects/libbobbin.o
	objcopy --wildcard --keep-global-symbol='bobbin_*' --keep-global-symbol='*nng_stream_*' $(OUT)/objects/libbobbin.o
	$(AR) rcs $@ $(OUT)/objects/libbobbin.o

demo:
	@$(INSTALL_PACKAGES) build
	@$(MAKE) --silent all
	@tools/setup/demo build/bobbin

demo-cluster:
	@$(INSTALL_PACKAGES) build cluster
	@$(MAKE) --silent all
	@tools/setup/demo-cluster build/bobbin

clean:
	rm -rf build

include hadoop/hadoop.mk
include packaging/packaging.mk
include tests/tests.mk
include tests/bench/bench.mk

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: %.proto
	@mkdir -p $(GENERATED)
	@protoc --c_out=$(GENERATED) $<

$(OUT)/objects/%.o: %.c | $(PROTO_HEADERS)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -MD -MP -c $< -o $@

# It holds the dashboard's files.
$(call objects,rpc/dashboard/files.c): $(wildcard rpc/dashboard/page/*)

# The scheduler passes amounts by value between small functions, which is cheap only once they are inlined.
build/objects/scheduler/%.o: FLAGS.release += $(INLINED)

# A long list is millions of small reads and appends, which are cheap on the same condition.
$(addprefix build/objects/,rpc/http/%.o rpc/rest/%.o): FLAGS.release += $(INLINED)
$(addprefix build/objects/records/,wire.o summary_read.o): FLAGS.release += $(INLINED)

# So that the programs are linked again when libraft comes or goes.
$(call objects,$(ENGINE.$(RAFT))): $(OUT)/objects/raft
$(OUT)/objects/raft: FORCE
	@mkdir -p $(@D) && { echo $(RAFT) | cmp -s - $@ || echo $(RAFT) >$@; }

$(OUT)/objects/%.pb-c.o: $(GENERATED)/%.pb-c.c $(PROTO_HEADERS)
	@mkdir -p $(@D)
	@$(COMPILE) -c $< -o $@

-include $(shell find $(OUT)/objects -name '*.d' 2>/dev/null)
.SECONDARY:
