# The server as one static binary, with no shell. See docs/deployment.md.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/radialine ./cmd/server \
    && mkdir /out/data

FROM scratch
# The roots by which a Postgres URL with sslmode=verify-full is checked.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/radialine /radialine
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# Without DATABASE_URL, the database is radialine.db in the working directory.
WORKDIR /data
VOLUME /data
ENV RADIALINE_ADDR=:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=1m CMD ["/radialine", "health"]
ENTRYPOINT ["/radialine"]
