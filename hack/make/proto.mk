PROTO := internal/delivery/cloudeventpb
GENERATED += $(PROTO)

.PHONY: generate-proto
generate: generate-proto
generate-proto:
	go run -C hack/tools/protogen . '$(CURDIR)/$(PROTO)/cloudevent.proto'
