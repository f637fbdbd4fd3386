#!/usr/bin/env bash
# Usage: sudo tools/debian13.sh [COMMAND...]
# Runs tools/demo.sh, or the command, on this checkout's last commit in a Debian 13 root. It needs debootstrap.
# The root is kept in DEBIAN13_ROOT, by default build-debian13/.
set -euo pipefail
cd "$(dirname "$0")/.."

root=${DEBIAN13_ROOT:-build-debian13}
(($# > 0)) || set -- tools/demo.sh
[[ -e $root/etc/debian_version ]] || debootstrap --variant=minbase trixie "$root"
cp /etc/resolv.conf "$root/etc/"
[[ -e $root/camlane/.git ]] || git init --quiet "$root/camlane"
git -C "$root/camlane" fetch --quiet "$PWD" HEAD
git -C "$root/camlane" checkout --quiet --force FETCH_HEAD

# In a mount namespace, so that nothing stays mounted.
# shellcheck disable=SC2016 # The inner shell expands them.
unshare --mount bash -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"; exec chroot "$0" env -C /camlane "$@"' \
  "$root" "$@"
