# The same files and settings as `./dev image` gives, for a system that is not Debian 12:
#   podman build -t keelson .    or    docker build -t keelson -f Containerfile .

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev image

FROM scratch
COPY --from=build /src/build/image-root/ /
ENV PATH=/usr/local/bin
# The user of `keelson manifests`. It is a number so that the kubelet can tell it from root.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["keelson"]
CMD ["--help"]
