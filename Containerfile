# podman build -t keelson .    or    docker build -t keelson -f Containerfile .

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN ./dev build && strip -o /keelson build/keelson

FROM debian:12-slim
# The root certificates are for the loops that call a cloud.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
      libboost-container1.81.0 libboost-json1.81.0 libboost-url1.81.0 libfmt9 liblz4-1 \
      libprometheus-cpp-core1.0 libre2-9 libspdlog1.10 libssl3 libstdc++6 libtomlplusplus3 \
      libyaml-0-2 zlib1g \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /keelson /usr/local/bin/keelson
# The user of `keelson manifests`. It is a number so that the kubelet can tell it from root.
USER 65532:65532
# A library that is missing above fails the build here, and not the first Pod.
RUN ["keelson", "--version"]
EXPOSE 8080
ENTRYPOINT ["keelson"]
CMD ["--help"]
