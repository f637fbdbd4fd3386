# shellcheck shell=bash disable=SC2034 # The scripts that read this file use them.
# The Debian and Ubuntu packages that camlane needs.

compiler_packages=(g++ cmake ninja-build pkg-config)
library_packages=(
  libhwy-dev libcli11-dev libmicrohttpd-dev libspdlog-dev libyaml-cpp-dev
  nlohmann-json3-dev libssl-dev libcurl4-openssl-dev ca-certificates libegl-dev
  libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev libgstrtspserver-1.0-dev libffmpeg-nvenc-dev
  gstreamer1.0-{tools,plugins-base,plugins-good,plugins-bad,plugins-ugly,libav,x})
libav_packages=(libav{format,codec,util}-dev libswscale-dev)
# For the headers of GStreamer's H.264 and H.265 parsers. It depends on libopencv-dev.
codecparsers_package=libgstreamer-plugins-bad1.0-dev
python_packages=(python3-dev pybind11-dev libdlpack-dev)
packaging_packages=(file dpkg-dev)
test_packages=(
  libgtest-dev libgmock-dev libcpp-httplib-dev xvfb xauth x11-apps locales git prometheus systemd
  python3 python3-{numpy,pytest,distributed} "${packaging_packages[@]}")
browser_packages=(chromium chromium-driver chromium-sandbox)
lint_packages=(
  clang-format clang-tidy shellcheck mypy pyflakes3 python3-numpy node-typescript
  g++-aarch64-linux-gnu qemu-user)
gcc11_packages=(g++-11)
arm64_packages=(g++-11-aarch64-linux-gnu qemu-user mmdebstrap)
