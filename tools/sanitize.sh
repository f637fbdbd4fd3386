#!/usr/bin/env bash
# Usage: tools/sanitize.sh address|thread|fuzz [SECONDS]
#   address  the tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   thread   the tests of the scheduler, thread pool, reloads, detection, decoder sessions, recorder, incidents, batches, web server and library under ThreadSanitizer
#   fuzz     the config, rig, lens, URI, index and bitstream readers under libFuzzer, for SECONDS (600); needs clang
set -euo pipefail
cd "$(dirname "$0")/.."

configure() { cmake -G Ninja -DCAMLANE_CUDA=OFF -DCMAKE_BUILD_TYPE=None --log-level=WARNING "$@"; }
# GLib has no frame pointers, and without a stack its own leaks cannot be told from ours.
export ASAN_OPTIONS=fast_unwind_on_malloc=0:malloc_context_size=9
export LSAN_OPTIONS=suppressions=$PWD/tests/support/leaks.txt:print_suppressions=0
# Before 2.76, GLib hands freed blocks out again itself, and a sanitizer takes two GstBuffers for one.
export G_SLICE=always-malloc

# setarch, since older sanitizers do not start under the wider address randomisation of new kernels.
case ${1:-} in
  address)
    configure -B build-address -DCAMLANE_SANITIZE=address,undefined -DCMAKE_CXX_FLAGS=-O1
    cmake --build build-address --parallel "$(nproc)"
    setarch -R ctest --test-dir build-address --parallel "$(nproc)" --output-on-failure --exclude-regex AClone
    ;;
  thread)
    configure -B build-thread -DCAMLANE_SANITIZE=thread -DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC
    cmake --build build-thread --parallel "$(nproc)" --target {pipeline,stages,library,tools}-tests glib-locks
    # Reports go to files, so that one counts even from a program that a test kills or expects to fail.
    rm -f build-thread/race.*
    status=0
    TSAN_OPTIONS=suppressions=$PWD/tests/support/races.txt:log_path=$PWD/build-thread/race \
      LD_PRELOAD=$PWD/build-thread/libglib-locks.so \
      setarch -R ctest --test-dir build-thread --parallel "$(nproc)" --output-on-failure --exclude-regex cuda \
      --tests-regex '^(Scheduler|Detecting|Feeds?|Changing|Host|BackgroundWriter|ThreadPool|Shortage|Nvdec|StandInDecoders)\.|^Batch\.(Shards|RunsAPlugin)|/Incidents\.OneHolds|/(Detect|Library|Web|Reload)\.|/Live\..*(Recording|MaxGb|OpenGroups)' || status=$?
    for report in build-thread/race.*; do
      [[ -e $report ]] || continue
      cat "$report"
      status=1
    done
    exit "$status"
    ;;
  fuzz)
    configure -B build-fuzz -DCMAKE_CXX_COMPILER=clang++ -DCAMLANE_SANITIZE=address,undefined,fuzzer-no-link \
      "-DCMAKE_CXX_FLAGS=-O1 -DHWY_COMPILE_ONLY_STATIC"
    cmake --build build-fuzz --parallel "$(nproc)" --target fuzz-readers
    mkdir -p build-fuzz/corpus
    setarch -R build-fuzz/fuzz-readers build-fuzz/corpus tests/fuzz/corpus -max_total_time="${2:-600}" -timeout=10 \
      -artifact_prefix=tests/fuzz/found/
    ;;
  *)
    sed -n '2,5s/^# //p' "$0" >&2
    exit 2
    ;;
esac
