FROM docker.io/library/golang:1.26 AS build
WORKDIR /source
COPY . .
RUN CGO_ENABLED=0 go build -o /widget-operator .

FROM scratch
COPY --from=build /widget-operator /
# A number, so that runAsNonRoot can verify it.
USER 65532
ENTRYPOINT ["/widget-operator"]
