#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class Package : public Workspace {
 protected:
  void SetUp() override {
    if (!fs::exists(program_folder() / "CMakeCache.txt")) GTEST_SKIP() << "it needs the build folder";
  }

  void expect_long(const std::string& command) const {
    const Outcome outcome = Process(folder, command).wait(1500);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.out << outcome.err;
  }

  void expect_main_job_runs(const std::string& prefix) const {
    expect(0, prefix + "/bin/camlane run " + prefix +
                  "/share/camlane/configs/demo.yaml --set=cameras.{0,1,2,3}.live=false --frames 10 --output "
                  "'out/{camera}.mp4'");
    ASSERT_EQ(files_in("out").size(), 4);
    for (const fs::path& video : files_in("out")) EXPECT_EQ(probe(video)["frames"], 10);
  }

  void expect_examples_build_and_run(const fs::path& source) const {
    expect(0, "cmake --install " + in_quotes(program_folder()) + " --prefix prefix");
    expect_long("cmake -S " + in_quotes(source) +
                " -B examples -DCMAKE_PREFIX_PATH=$PWD/prefix "
                "-DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror " +
                std::string(*SANITIZERS != 0 ? "-fsanitize=" SANITIZERS : "") +
                "' && cmake --build examples");
    EXPECT_EQ(count_of(expect(0, "examples/receive").out, "at the centre"), 6);
    EXPECT_EQ(json::parse(expect(0, "examples/push").out)["outputs"][0]["frames"], 60);
    expect(0, "examples/own_stage");
    EXPECT_EQ(picture_at(folder / "brighter.png").cols, 1280);
    if (!gpu_is_present()) return;
    EXPECT_EQ(count_of(expect(0, "examples/detector_input").out, "at the centre"), 3);
    EXPECT_THAT(expect(0, "examples/call_kernel").out, HasSubstr("stays 100"));
    expect(0, "examples/own_gpu_stage");
    EXPECT_EQ(picture_at(folder / "negative.png").cols, 1280);
  }
};

TEST_F(Package, TheExamplesBuildAgainstTheInstalledLibraryAndRun) {
  expect_examples_build_and_run("prefix/share/camlane/examples");
  for (const char* hidden : {"gst", "opencv", "yaml", "cuda_runtime"})
    EXPECT_THAT(read("prefix/include/camlane/camlane.hpp"),
                Not(HasSubstr(std::string("#include <") + hidden)));
}

TEST_F(Package, TheReleasedExamplesStillBuildAndRun) {
  expect_examples_build_and_run(source_folder() / "tests/released/612e006/examples");
}

TEST_F(Package, TheDebHoldsEverythingAndRunsTheMainJob) {
  NEEDS_PROGRAM("dpkg-shlibdeps")
  expect_long("cpack --config " + in_quotes(program_folder() / "CPackConfig.cmake") +
              " -B . && dpkg-deb --extract camlane_*.deb root");
  EXPECT_THAT(expect(0, "dpkg-deb --field camlane_*.deb Depends").out,
              ::testing::AllOf(HasSubstr("libgstreamer1.0-0"), HasSubstr("gstreamer1.0-libav")));
  for (const char* part : {"share/camlane/camlane.schema.json", "share/bash-completion/completions/camlane",
                           "lib/systemd/system/camlane.service", "include/camlane/camlane.hpp"})
    EXPECT_NE(read(std::string("root/usr/") + part), "") << part;
  expect_main_job_runs("root/usr");
}

/// It is also the proof that camlane builds without CUDA.
TEST_F(Package, ACloneBuildsInstallsAndRunsTheMainJob) {
  SKIP_UNLESS(fs::exists(source_folder() / ".git"), "a git checkout", "CI")
  expect(0, "git clone --quiet " + in_quotes("file://" + source_folder().string()) + " clone");
  expect_long("clone/tools/demo.sh -DCAMLANE_CUDA=OFF -DCAMLANE_WERROR=ON -DCMAKE_BUILD_TYPE=None");
  EXPECT_EQ(files_in("clone/configs/out").size(), 4);
  expect(0, "cmake --install clone/build --prefix prefix && rm -rf clone");
  expect_main_job_runs("prefix");
}

}  // namespace

}  // namespace camlane::tests
