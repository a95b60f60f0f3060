PROTOC ?= protoc
BIN := node_modules/.bin
INSTALLED := node_modules/.ready

.PHONY: generate lint format test driver quick-start compile

generate: $(INSTALLED)
	rm -rf src/generated
	mkdir -p src/generated build
	$(PROTOC) -I ../../protos --plugin=$(BIN)/protoc-gen-ts_proto --ts_proto_out=src/generated \
		--ts_proto_opt=outputServices=grpc-js,env=node,esModuleInterop=true,importSuffix=.js \
		--ts_proto_opt=useDate=false,removeEnumPrefix=true,unrecognizedEnum=false \
		--ts_proto_opt=outputJsonMethods=false,useExactTypes=false,outputIndex=true,exportCommonSymbols=false \
		--descriptor_set_out=build/descriptors.binpb --include_imports \
		$(sort $(wildcard ../../protos/rearview/v1/*.proto))
	node scripts/finish-stubs.js build/descriptors.binpb src/generated

lint: $(INSTALLED)
	$(BIN)/biome ci --error-on-warnings
	node scripts/extract-readme.js build/readme
	$(BIN)/tsc -p tsconfig.readme.json

format: $(INSTALLED)
	$(BIN)/biome check --write

test: compile
	node --test --test-timeout=60000 --test-reporter=spec build/js/test/*.test.js

driver: compile
	printf '#!/bin/sh\nexec node "$$(dirname "$$0")/js/driver/main.js"\n' > build/driver
	chmod +x build/driver

quick-start:
	scripts/quick-start.sh

compile: $(INSTALLED)
	rm -rf build/js
	$(BIN)/tsc

$(INSTALLED): package.json package-lock.json
	npm ci
	touch $@
