# shellcheck shell=bash
# ./dev control-plane [up DIR [API-SERVER-FLAG...] | restart DIR | down DIR]
source scripts/lib/all.sh

if (($# == 0)); then
  need_control_plane
  dirname "$(command -v kube-apiserver)"
  exit
fi

if (($# < 2)) || [[ ! $1 =~ ^(up|restart|down)$ ]]; then
  echo "usage: ./dev control-plane [up DIR [API-SERVER-FLAG...] | restart DIR | down DIR]" >&2
  exit 2
fi
dir=$(cd "$KEELSON_CALLED_FROM" && realpath -m "$2")
if [[ $1 != up && ! -f $dir/flags ]]; then die "$dir holds no control plane"; fi

case $1 in
up)
  # It would overwrite a ca.key or kubeconfig that is already there.
  if [[ -d $dir && -n $(ls -A "$dir") ]]; then die "$dir is not empty"; fi
  mkdir -p "$dir"
  cluster_up "$dir" "${@:3}"
  echo "$dir/kubeconfig"
  ;;
restart)
  need_control_plane
  cluster_restart "$dir"
  ;;
down) cluster_down "$dir" ;;
esac
