# shellcheck shell=bash
# ./dev image [--try]
source scripts/lib/all.sh

[[ $* == '' || $* == --try ]] || die "usage: ./dev image [--try]"
need_packages umoci ca-certificates jq
build_static
make_image_root build/image-root
write_image build/image-root build/keelson-image.tar
note "built build/keelson-image.tar: $(du -h build/keelson-image.tar | cut -f1), $(image_digest build/keelson-image.tar)"
(($#)) || exit 0

need_packages skopeo buildah iproute2 dnsmasq-base openssl curl
need_control_plane
# On a network of its own that has only loopback, since the Pod listens on every interface.
as_root unshare --net --mount env "PATH=$PATH:/usr/sbin" "KEELSON_CACHE=$KEELSON_CACHE" bash scripts/try_image.sh
