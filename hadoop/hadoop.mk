# The Hadoop class. Maven only fetches libraries, since the one jar has to meet three releases of them.
HADOOP_OLDEST := 3.3.6
HADOOP_TESTED := 3.4.2
HADOOP_NEWEST := 3.5.0

HADOOP_OUT := build/hadoop
HADOOP_JAR := build/bobbin-hadoop.jar
HADOOP_SOURCES := $(shell find hadoop/src/main -name '*.java')
HADOOP_TEST_SOURCES := $(sort $(shell find hadoop/src/test -name '*.java'))
HADOOP_TESTS ?= $(subst /,.,$(patsubst hadoop/src/test/java/%.java,%,$(filter %Test.java,$(HADOOP_TEST_SOURCES))))
HADOOP_JAVAC := javac -encoding UTF-8 -proc:none -Xlint:all,-path,-classfile,-options -Werror
hadoop_libraries = $(HADOOP_OUT)/$(1).classpath
HADOOP_CALLS := $(HADOOP_OUT)/calls.jar
HADOOP_TEST_PATH = $(abspath $(HADOOP_JAR)):$(abspath $(HADOOP_CALLS)):$$(cat $(call hadoop_libraries,$(HADOOP_TESTED)))

.PHONY: jar test-hadoop differential lint-java

jar:
	@$(INSTALL_PACKAGES) java
	@$(MAKE) $(HADOOP_JAR)

# Two Mavens at once can spoil each other's downloads, hence the lock.
$(HADOOP_OUT)/%.classpath: hadoop/pom.xml
	@mkdir -p $(@D)
	flock $(HADOOP_OUT)/maven.lock mvn --batch-mode --quiet --file $< dependency:build-classpath \
	    -Dhadoop.version=$* $(if $(filter $(HADOOP_TESTED),$*),-Ptests) -Dmdep.outputFile=$(abspath $@)
	@touch $@

$(HADOOP_JAR): $(HADOOP_SOURCES) $(call hadoop_libraries,$(HADOOP_OLDEST))
	@rm -rf $(HADOOP_OUT)/classes
	$(HADOOP_JAVAC) --release 8 -cp @$(lastword $^) -d $(HADOOP_OUT)/classes $(HADOOP_SOURCES)
	jar --create --file $@ -C $(HADOOP_OUT)/classes . -C . LICENSE

# The scheduler's calls, for tests. Like Hadoop's own messages they use its renamed copy of protobuf.
$(HADOOP_CALLS): scheduler/calls.proto $(wildcard records/*.proto) $(call hadoop_libraries,$(HADOOP_TESTED))
	@rm -rf $(HADOOP_OUT)/calls && mkdir -p $(HADOOP_OUT)/calls/classes
	protoc --java_out=$(HADOOP_OUT)/calls $(filter %.proto,$^)
	sed -i 's/com\.google\.protobuf/org.apache.hadoop.thirdparty.protobuf/g' $(HADOOP_OUT)/calls/*/*.java
	javac -proc:none -nowarn -cp @$(lastword $^) -d $(HADOOP_OUT)/calls/classes $(HADOOP_OUT)/calls/*/*.java
	jar --create --file $@ -C $(HADOOP_OUT)/calls/classes .

$(HADOOP_OUT)/tests.jar: $(HADOOP_TEST_SOURCES) $(wildcard hadoop/src/test/resources/*) $(HADOOP_JAR) $(HADOOP_CALLS) \
                         $(call hadoop_libraries,$(HADOOP_TESTED))
	@rm -rf $(HADOOP_OUT)/test-classes
	$(HADOOP_JAVAC) -cp $(HADOOP_TEST_PATH) -d $(HADOOP_OUT)/test-classes $(HADOOP_TEST_SOURCES)
	jar --create --file $@ -C $(HADOOP_OUT)/test-classes . -C hadoop/src/test/resources .

# Hadoop's constants keep the resource types that their JVM first saw.
HADOOP_ALONE := bobbin.hadoop.RestTest

# With a hosts file Java asks no name server.
junit = $(if $(1),java -ea -Xmx2g --add-opens=java.base/java.lang=ALL-UNNAMED \
    -cp $(abspath $(HADOOP_OUT)/tests.jar):$(HADOOP_TEST_PATH) \
    -Dbobbin.build=$(abspath build) -Djdk.net.hosts.file=$(abspath $(HADOOP_OUT)/run/hosts) \
    -Dhadoop.oldest=$(HADOOP_OLDEST) -Dhadoop.tested=$(HADOOP_TESTED) -Dhadoop.newest=$(HADOOP_NEWEST) \
    -Dlog.file=$(HADOOP_OUT)/run/tests.log $(SEEDS:%=-Dseeds=%) $(SCRIPTS_PLAYED:%=-Dscripts=%) \
    org.junit.runner.JUnitCore $(1))

# A test that fails leaves its files and logs under run/. The copy of bobbin keeps a rebuild out of a long run.
# With a hosts file Java asks no name server. Hadoop's web app needs java.lang open.
test-hadoop: $(HADOOP_OUT)/tests.jar build/cases $(call hadoop_libraries,$(HADOOP_NEWEST))
	@rm -rf $(HADOOP_OUT)/run && mkdir -p $(HADOOP_OUT)/run && cp build/bobbin build/bobbin-migrate $(HADOOP_OUT)/run
	@echo "127.0.0.1 localhost $$(uname -n)" >$(HADOOP_OUT)/run/hosts
	$(call junit,$(filter $(HADOOP_ALONE),$(HADOOP_TESTS)))
	$(call junit,$(filter-out $(HADOOP_ALONE),$(HADOOP_TESTS)))

differential:
	@$(INSTALL_PACKAGES) build test java
	$(MAKE) all $(HADOOP_OUT)/tests.jar
	$(MAKE) FLAVOUR=asan build/asan/driver build/asan/cases
	$(MAKE) test-hadoop HADOOP_TESTS="bobbin.differential.DifferentialTest bobbin.plans.PlansTest"

lint-java:
	checkstyle -c hadoop/checkstyle.xml $(shell find hadoop tests -name '*.java')
