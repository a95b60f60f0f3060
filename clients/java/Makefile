MVN := mvn -q -B
# These JVMs live for seconds, too short for the optimising compiler to pay.
FAST_START := -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
# -q would hide the warnings that fail the build.
SHOW_WARNINGS := -Dorg.slf4j.simpleLogger.log.org.apache.maven.plugin.compiler=warn
export MAVEN_OPTS += $(FAST_START) $(SHOW_WARNINGS)

STUBS := src/generated/java
HAND_WRITTEN := $(shell find src/main src/test -name '*.java')
GENERATORS := build/generators
FORMATTER := build/google-java-format.jar
OS := $(subst darwin,osx,$(shell uname -s | tr A-Z a-z))
CPU := $(subst arm64,aarch_64,$(subst aarch64,aarch_64,$(shell uname -m)))

.PHONY: generate lint format test driver quick-start clean
.NOTPARALLEL:

# It does not use $(PROTOC): the protoc in grpcio-tools is built without the Java generator.
generate: $(GENERATORS)/.ready
	rm -rf $(STUBS)
	mkdir -p $(STUBS)
	$(GENERATORS)/protoc.exe -I ../../protos -I $(GENERATORS)/include \
		--plugin=protoc-gen-grpc-java=$(GENERATORS)/protoc-gen-grpc-java.exe \
		--java_out=$(STUBS) --grpc-java_out=@generated=omit:$(STUBS) ../../protos/rearview/v1/*.proto

lint: target/.compiled $(FORMATTER)
	@java $(FAST_START) -Dfile.encoding=UTF-8 -jar $(FORMATTER) --dry-run --set-exit-if-changed \
		$(HAND_WRITTEN) || { echo "Those files are not formatted: run 'make format'."; exit 1; }

format: $(FORMATTER)
	@java $(FAST_START) -Dfile.encoding=UTF-8 -jar $(FORMATTER) --replace $(HAND_WRITTEN)

test: target/.compiled
	$(MVN) surefire:test $(ARGS)

# It runs from a copy, as the quick start's build may rewrite target/ while scenarios are running.
driver: target/.compiled
	rm -rf build/lib
	mkdir -p build/lib
	cp -R target/test-classes target/classes target/dependency build/lib
	install -m 755 scripts/driver.sh build/driver

quick-start:
	scripts/quick_start.sh

clean:
	rm -rf build target

# The one build that lint, test and driver share. Folders are listed so that a removed file counts.
# Maven would not lint classes that a plain `mvn` left behind, so those go first.
target/.compiled: pom.xml $(shell find src)
	rm -rf target/classes/io/rearview/*.class target/test-classes target/dependency
	$(MVN) -P lint test-compile dependency:copy-dependencies
	touch $@

$(GENERATORS)/.ready: pom.xml
	rm -rf $(GENERATORS)
	$(MVN) dependency:copy@generators dependency:unpack@well-known-types -Dplatform=$(OS)-$(CPU)
	chmod +x $(GENERATORS)/*.exe
	touch $@

$(FORMATTER): pom.xml
	rm -f $@
	$(MVN) dependency:copy@formatter
	touch $@
