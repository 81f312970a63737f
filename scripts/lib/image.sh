# shellcheck shell=bash
# Makes an OCI archive with no container engine. Its bytes follow from those of its files alone.

# The same archive of a folder, whoever made its files and when.
plain_tar() { tar -c --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=a+rX,u+w,go-w,a-s "$@"; }

# make_image_root FOLDER: all that is in the image.
make_image_root() (
  umask 022
  rm -rf "$1"
  install -D build/static/keelson "$1/usr/local/bin/keelson"
  install -Dm 644 build/static/NOTICES "$1/usr/share/doc/keelson/NOTICES"
  install -Dm 644 /usr/share/doc/ca-certificates/copyright "$1/usr/share/doc/ca-certificates/copyright"
  # For the loops that call a cloud. This machine's own bundle may hold private authorities.
  mkdir -p "$1/etc/ssl/certs"
  export LC_ALL=C
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$1/etc/ssl/certs/ca-certificates.crt"
)

# write_image FOLDER ARCHIVE
write_image() (
  local version draft epoch=1970-01-01T00:00:00Z
  version=$("$1/usr/local/bin/keelson" --version | cut -d' ' -f2)
  draft=$(mktemp -d)
  trap 'rm -rf "$draft"' EXIT
  local image=$draft/layout:$version
  plain_tar -f "$draft/layer.tar" -C "$1" etc usr
  umoci init --layout "$draft/layout"
  umoci new --image "$image"
  umoci raw add-layer --image "$image" --history.created $epoch --history.created_by './dev image' "$draft/layer.tar"
  umoci config --image "$image" --no-history --created $epoch --config.env PATH=/usr/local/bin \
    --config.user 65532:65532 --config.exposedports 8080/tcp --config.entrypoint keelson --config.cmd=--help
  umoci gc --layout "$draft/layout"
  plain_tar -f "$2" -C "$draft/layout" oci-layout index.json blobs
)

image_digest() { tar -xOf "$1" index.json | jq -r '.manifests[0].digest'; }
