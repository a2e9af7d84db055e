FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /out/treecms . && mkdir /out/data

# The same Debian release as the build, whose C library the program links to.
FROM gcr.io/distroless/base-debian13:nonroot
COPY --from=build /out/treecms /usr/local/bin/treecms
COPY --from=build --chown=65532:65532 /out/data /data
ENV TREECMS_LISTEN=:8080
# The default store is a folder in the working directory.
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/treecms"]
CMD ["serve"]
