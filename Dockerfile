ARG BUILD_IMAGE=golang:1.26
ARG BASE_IMAGE=scratch

FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION
# manager or hub.
ARG PROGRAM=manager
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/evacuator/evacuator/internal/process/version.version=$VERSION" \
    -o /evacuator ./cmd/$PROGRAM

FROM ${BASE_IMAGE}
# For API servers whose certificate a public authority has signed.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /evacuator /evacuator
LABEL org.opencontainers.image.title=Evacuator \
      org.opencontainers.image.source=https://github.com/evacuator/evacuator \
      org.opencontainers.image.licenses=Apache-2.0
USER 65532:65532
ENTRYPOINT ["/evacuator"]
