PROTOC ?= protoc
MODULE := rearview.local/rearview
PROTOC_GEN_GO := v1.36.12
PROTOC_GEN_GO_GRPC := v1.6.2
PLUGINS := build/plugins-$(PROTOC_GEN_GO)-$(PROTOC_GEN_GO_GRPC)

.PHONY: generate lint test driver quick-start

generate: $(PLUGINS)/.ready
	rm -f rearviewpb/*.pb.go
	$(PROTOC) -I ../../protos \
		--plugin=$(PLUGINS)/protoc-gen-go --go_out=. --go_opt=module=$(MODULE) \
		--plugin=$(PLUGINS)/protoc-gen-go-grpc --go-grpc_out=. --go-grpc_opt=module=$(MODULE) \
		../../protos/rearview/v1/*.proto

lint:
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "Run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	go mod tidy -diff

test:  ## Pass flags as GO_FLAGS=-race, here and to driver.
	go test $(GO_FLAGS) ./...

driver:
	go build $(GO_FLAGS) -o build/driver ./internal/driver

quick-start:
	internal/quick_start.sh

# Installed by version, the plugins stay out of go.mod.
$(PLUGINS)/.ready:
	GOBIN="$$PWD/$(PLUGINS)" go install google.golang.org/protobuf/cmd/protoc-gen-go@$(PROTOC_GEN_GO)
	GOBIN="$$PWD/$(PLUGINS)" go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@$(PROTOC_GEN_GO_GRPC)
	touch $@
