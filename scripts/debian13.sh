# shellcheck shell=bash
# ./dev debian13 [COMMAND...]
#
# Copies the checkout into a debootstrapped Debian 13, which stays in the cache, and runs the static
# program, `./dev demo` and `./dev test` there, or else COMMAND. The root has no conda, so it is lent
# this machine's kube-apiserver, kubectl and helm.
source scripts/lib/all.sh

root=$KEELSON_CACHE/debian13

need_packages debootstrap rsync
need_control_plane
need_helm
if [[ ! -d $root ]]; then
  note "debootstrapping Debian 13"
  as_root rm -rf "$root.draft"
  quietly as_root debootstrap --variant=minbase trixie "$root.draft" "$(debian_mirrors | head -n 1)"
  as_root mv "$root.draft" "$root"
fi

as_root mkdir -p "$root/src/keelson"
as_root cp /etc/hosts /etc/resolv.conf "$root/etc"
as_root rsync -a --delete --exclude='/build*' --exclude=/.git ./ "$root/src/keelson"
if [[ -d ../shared ]]; then as_root rsync -a --delete ../shared/ "$root/src/shared"; fi
for program in etcd kube-apiserver kube-controller-manager kubectl helm; do
  if have "$program"; then as_root rsync -aL "$(command -v "$program")" "$root/usr/local/bin"; fi
done

# inside COMMAND...: its mounts go when it ends.
inside() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  as_root unshare --mount bash -ec '
    for folder in dev proc sys; do mount --rbind "/$folder" "$0/$folder"; done
    exec chroot "$0" env -i -C /src/keelson HOME=/root LANG=C.UTF-8 \
      PATH=/usr/local/bin:/usr/bin:/usr/sbin "$@"' "$root" "$@"
}

if (($#)); then
  inside "$@"
  exit
fi
if [[ -x build/static/keelson ]]; then
  as_root install -D build/static/keelson "$root/opt/static/keelson"
  inside ./dev demo --program /opt/static/keelson
else
  note "there is no static program to try; './dev package' makes it"
fi
inside ./dev demo
inside ./dev test
