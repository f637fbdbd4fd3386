#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing, and asks for root only then.
# Usage: tools/setup.sh [build] [package] [test] [lint]
set -euo pipefail

build_packages=(
  g++ cmake ninja-build pkg-config libhwy-dev libcli11-dev libmicrohttpd-dev libspdlog-dev libyaml-cpp-dev
  nlohmann-json3-dev libssl-dev libcurl4-openssl-dev ca-certificates
  libgstreamer1.0-dev libgstreamer-plugins-{base,bad}1.0-dev libgstrtspserver-1.0-dev
  libav{format,codec,util}-dev libswscale-dev libffmpeg-nvenc-dev
  gstreamer1.0-{tools,plugins-base,plugins-good,plugins-bad,plugins-ugly,libav,x})
opencv_packages=(libopencv-{core,imgproc,imgcodecs,calib3d}-dev)
packaging_packages=(file dpkg-dev)
test_packages=(
  libgtest-dev libgmock-dev libcpp-httplib-dev ffmpeg xvfb xauth x11-apps locales git python3 prometheus
  "${packaging_packages[@]}")
browser_packages=(chromium chromium-driver chromium-sandbox)
lint_packages=(clang-format clang-tidy shellcheck mypy g++-aarch64-linux-gnu qemu-user)

is_installed() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "setup: this needs root, and there is no sudo. As root, run: $*" >&2
    return 1
  fi
}

install_missing() {
  local package missing=()
  for package in "$@"; do is_installed "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  echo "setup: installing ${missing[*]}" >&2
  as_root apt-get update -qq || echo "setup: trying with the package lists at hand" >&2
  # Only promtool is wanted from Prometheus, so its server is kept from starting.
  if [[ " ${missing[*]} " == *" prometheus "* && -d /run/systemd/system ]]; then
    as_root systemctl mask --quiet prometheus.service
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

has_nvcc() { command -v nvcc >/dev/null || [[ -x ${CUDA_HOME:-/usr/local/cuda}/bin/nvcc ]]; }

explain_missing_toolkit() {
  if has_nvcc; then
    return
  elif [[ -e /etc/nv_tegra_release ]]; then
    echo "setup: this Jetson has no CUDA toolkit, so camlane will use the CPU. To get it: sudo apt install nvidia-jetpack"
  elif [[ -e /dev/nvidiactl ]]; then
    echo "setup: there is an NVIDIA GPU but no CUDA toolkit, so camlane will use the CPU. Install version 12.2 or" \
      "newer from https://developer.nvidia.com/cuda-downloads, and run this again."
  fi
}

wanted=()
for group in "${@:-build}"; do
  case $group in
    build)
      wanted+=("${build_packages[@]}")
      # The distribution's OpenCV would push out JetPack's, or one built by hand.
      [[ -e /usr/include/opencv4/opencv2/calib3d.hpp || -e /usr/local/include/opencv4/opencv2/calib3d.hpp ]] ||
        wanted+=("${opencv_packages[@]}")
      explain_missing_toolkit >&2
      ;;
    package) wanted+=("${packaging_packages[@]}") ;;
    test)
      wanted+=("${test_packages[@]}")
      # Ubuntu has Chromium only as a snap, so there the page's tests run if it is on the PATH.
      ! grep -qs '^ID=debian' /etc/os-release || wanted+=("${browser_packages[@]}")
      ;;
    lint) wanted+=("${lint_packages[@]}") ;;
    *)
      echo "usage: tools/setup.sh [build] [package] [test] [lint]"  >&2
      exit 2
      ;;
  esac
done

if command -v dpkg-query >/dev/null; then
  install_missing "${wanted[@]}"
else
  echo "setup: this is not Debian or Ubuntu; if the build fails, install what matches: ${wanted[*]}" >&2
fi
