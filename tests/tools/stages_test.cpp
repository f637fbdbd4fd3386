#include "tests/support/media.hpp"

namespace camlane::tests {

namespace {

class Stages : public OnBackends {
 protected:
  Stages() {
    cv::imwrite(folder / "a.png", first);
    cv::imwrite(folder / "b.png", second);
  }

  cv::Mat result_of(const std::string& stages, const std::string& cameras = "a.png",
                    const std::string& flags = "") {
    write("c.yaml", "cameras: [" + cameras + "]\nstages: [" + stages + "]\noutputs: [out.png]");
    expect(0, camlane("run c.yaml " + flags));
    return picture_at(folder / "out.png", cv::IMREAD_ANYCOLOR);
  }

  std::string refusal_of(const std::string& stages, const std::string& cameras = "a.png") {
    write("c.yaml", "cameras: [" + cameras + "]\nstages: [" + stages + "]");
    return expect(2, camlane("run c.yaml")).err;
  }

  const cv::Mat first = noise({101, 67}, 1);
  const cv::Mat second = noise({101, 67}, 2);
  cv::Mat expected;
};
ON_BOTH_BACKENDS(Stages);

TEST_P(Stages, AChainEqualsOpenCvsWhateverTheStreamsAndTransfers) {
  cv::flip(first(cv::Rect(3, 5, 81, 47)), expected, -1);
  cv::erode(expected, expected, cv::Mat::ones(5, 5, CV_8U));
  cv::dilate(expected, expected, cv::Mat());
  for (const char* flags : {"", "--set streams=serial", "--set transfers=mapped", "--set transfers=copy"}) {
    EXPECT_EQ(difference(result_of("{type: crop, x: 3, y: 5, width: 81, height: 47}, {type: flip, direction: "
                                   "both}, {type: erode, size: 5}, dilate",
                                   "a.png", flags),
                         expected),
              0)
        << flags;
  }
}

TEST_P(Stages, GreyStaysOneChannel) {
  const cv::Mat gray = result_of("gray");
  cv::cvtColor(first, expected, cv::COLOR_BGR2GRAY);
  EXPECT_LE(difference(gray, expected), 1);
  cv::bilateralFilter(gray, expected, 6, 40, 3);
  EXPECT_LE(difference(result_of("gray, {type: bilateral, diameter: 6, sigma_color: 40, sigma_space: 3}"),
                       expected),
            1);
}

TEST_P(Stages, ResizeStretchesOrLetterboxes) {
  cv::resize(first, expected, {40, 30}, 0, 0, cv::INTER_AREA);
  EXPECT_LE(difference(result_of("{type: resize, width: 40, height: 30, filter: area}"), expected), 1);
  cv::resize(first, expected, {202, 134});
  cv::copyMakeBorder(expected, expected, 33, 33, 0, 0, cv::BORDER_CONSTANT);
  EXPECT_LE(difference(result_of("{type: resize, width: 202, height: 200, fit: letterbox}"), expected), 1);
}

TEST_P(Stages, ASeedGivesTheSameCropsEverywhere) {
  cv::Mat match;
  cv::Point place;
  cv::matchTemplate(first, result_of("{type: crop, width: 20, height: 10, random: true, seed: 7}"), match,
                    cv::TM_SQDIFF);
  cv::minMaxLoc(match, nullptr, nullptr, &place);
  EXPECT_EQ(place, cv::Point(40, 41));
}

TEST_P(Stages, WhatDoesNotFitIsRefusedWithBothSizes) {
  EXPECT_THAT(refusal_of("{type: crop, x: 90, width: 20, height: 10}"),
              ::testing::ContainsRegex("20x10.*101x67"));
  cv::imwrite(folder / "small.png", noise({8, 9}, 1));
  EXPECT_THAT(refusal_of("add", "a.png, small.png"), ::testing::ContainsRegex("101x67.*8x9"));
}

TEST_P(Stages, AddIsTheSaturatedWeightedSum) {
  cv::addWeighted(first, 1.5, second, -0.25, 0, expected);
  EXPECT_LE(difference(result_of("{type: add, weights: [1.5, -0.25]}", "a.png, b.png"), expected), 1);
}

TEST_P(Stages, MosaicPlacesCamerasOrBranches) {
  cv::hconcat(first, second, expected);
  EXPECT_EQ(difference(result_of("{type: mosaic, labels: false}", "a.png, b.png"), expected), 0);
  EXPECT_GT(difference(result_of("mosaic", "a.png, b.png"), expected), 0);
  EXPECT_TRUE(row_of(report()["stages"], "mosaic").contains("skew_ms"));
  cv::Mat flipped;
  cv::flip(first, flipped, 1);
  cv::vconcat(first, flipped, expected);
  EXPECT_EQ(difference(result_of("flip, {type: mosaic, from: [decode, flip], columns: 1, labels: false}"),
                       expected),
            0);
}

TEST_P(Stages, AJoinHoldsASlowerCameraAndOutlastsAShorterOne) {
  for (int i = 0; i < 6; ++i)
    cv::imwrite(folder / ("fast" + std::to_string(i) + ".png"), cv::Mat(2, 2, CV_8U, cv::Scalar(i)));
  for (int i = 0; i < 2; ++i)
    cv::imwrite(folder / ("slow" + std::to_string(i) + ".png"),
                cv::Mat(2, 2, CV_8U, cv::Scalar(100 * (i + 1))));
  write("c.yaml",
        "cameras: [{uri: 'fast%d.png', fps: 20}, {uri: 'slow*.png', fps: 10}]\nstages: [{type: add, weights: "
        "[1, 1]}]\noutputs: [sum.rgba]");
  expect(0, camlane("run c.yaml"));
  const std::string bytes = read("sum.rgba");
  std::vector<int> sums;
  for (std::size_t at = 0; at < bytes.size(); at += 16) sums.push_back(static_cast<uchar>(bytes[at]));
  EXPECT_THAT(sums, ::testing::ElementsAre(100, 101, 202, 203, 204, 205));
}

TEST_P(Stages, StatsAreExactAndThePicturePassesThrough) {
  EXPECT_EQ(difference(result_of("{type: stats, file: s.csv}"), first), 0);
  const cv::Vec4i sums = cv::sum(first);
  EXPECT_THAT(read("s.csv"), ::testing::StartsWith("camera,frame,sum_r,sum_g,sum_b,"));
  EXPECT_THAT(read("s.csv"), HasSubstr("\ncam0,0," + std::to_string(sums[2]) + "," + std::to_string(sums[1]) +
                                       "," + std::to_string(sums[0]) + ","));
}

TEST_P(Stages, EachStatsStageLogsUnderItsName) {
  cv::imwrite(folder / "flat.png", cv::Mat(8, 8, CV_8UC3, cv::Scalar(30, 20, 10)));
  write("s.yaml", "cameras: [flat.png]\nstages: [{type: stats, name: one}, {type: stats, name: two}]");
  const std::string log = expect(0, camlane("run s.yaml")).err;
  for (const std::string name : {"one", "two"})
    EXPECT_THAT(log, HasSubstr("stage \"" + name + "\": \"cam0\" has the mean colour 10.00, 20.00, 30.00"));
}

TEST_P(Stages, EveryRawFormatBecomesRgba) {
  for (const std::string format : {"RGB", "BGR", "BGRx", "NV12", "I420", "YUY2", "UYVY"}) {
    const cv::Mat flat = result_of("rgba",
                                   "'gst:videotestsrc num-buffers=1 pattern=solid-color "
                                   "foreground-color=0xffc86432 ! video/x-raw,width=33,height=17,format=" +
                                       format + "'");
    // videotestsrc leaves the last chroma sample of an odd YUY2 or UYVY row unset.
    const int width = format.find('Y') == std::string::npos ? 33 : 32;
    EXPECT_LE(difference(flat.colRange(0, width), cv::Mat(17, width, CV_8UC3, cv::Scalar(0x32, 0x64, 0xc8))),
              format.find('R') != std::string::npos ? 0 : 3)
        << format;
  }
}

TEST_P(Stages, PicturesOfEveryKindAreRead) {
  const cv::Mat clear = noise({9, 7}, 3, CV_8UC4);
  cv::imwrite(folder / "alpha.png", clear);
  result_of("rgba", "alpha.png");
  EXPECT_EQ(difference(picture_at(folder / "out.png", cv::IMREAD_UNCHANGED), clear), 0);

  const cv::Mat deep = noise({9, 7}, 4, CV_16UC3);
  cv::imwrite(folder / "deep.png", deep);
  deep.convertTo(expected, CV_8U, 1 / 257.0);
  EXPECT_EQ(difference(result_of("rgba", "deep.png"), expected), 0);

  cv::imwrite(folder / "plain.jpg", first);
  const std::string turn_right(
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0",
      36);
  write("turned.JPG", read("plain.jpg").insert(2, turn_right));
  cv::rotate(picture_at(folder / "plain.jpg"), expected, cv::ROTATE_90_CLOCKWISE);
  EXPECT_EQ(difference(result_of("rgba", "turned.JPG"), expected), 0);

  const fs::path palette = from_ffmpeg("palette.png", "-i a.png -pix_fmt pal8");
  SKIP_UNLESS(!palette.empty(), "ffmpeg", "CI")
  EXPECT_EQ(difference(result_of("rgba", in_quotes(palette)), picture_at(palette)), 0);
}

TEST_P(Stages, ASequenceIsInNaturalOrder) {
  fs::copy(folder / "a.png", folder / "s2.png");
  fs::copy(folder / "b.png", folder / "s10.png");
  EXPECT_EQ(difference(result_of("rgba", "'s*.png'"), second), 0);
}

TEST_P(Stages, AdjustFollowsItsFormulaWithSaturationLast) {
  cv::Mat levels;
  cv::multiply(cv::Mat_<cv::Vec3f>(first), cv::Scalar(0.7, 1, 1.4) / 255, levels);
  cv::Mat flat = cv::min(levels.reshape(1), 1);
  cv::pow(flat, 1 / 2.2, flat);
  levels = 255 * flat.reshape(3);
  EXPECT_LE(
      difference(result_of("{type: adjust, gain: [1.4, 1, 0.7], gamma: 2.2}"), cv::Mat_<cv::Vec3b>(levels)),
      1);
  cv::Mat gray;
  cv::cvtColor(levels, gray, cv::COLOR_BGR2GRAY);
  cv::cvtColor(gray, gray, cv::COLOR_GRAY2BGR);
  cv::addWeighted(levels, 3, gray, -2, 0, expected, CV_8U);
  EXPECT_LE(difference(result_of("{type: adjust, gain: [1.4, 1, 0.7], gamma: 2.2, saturation: 3}"), expected),
            1);
  EXPECT_EQ(difference(result_of("adjust"), first), 0);
  EXPECT_THAT(refusal_of("{type: adjust, gain: [1, 2]}"), HasSubstr("give one, or [r, g, b]"));
}

TEST_P(Stages, PanesLieOnOneAnotherInTheirOrder) {
  const std::string cameras = "{name: a, uri: a.png}, {name: b, uri: b.png}";
  const auto mosaic = [](const std::string& keys) {
    return "flip, {type: mosaic, from: [decode, flip], labels: false, " + keys + "}";
  };
  expected = cv::Mat::zeros(100, 171, CV_8UC3);
  second.copyTo(expected(cv::Rect(0, 0, 101, 67)));
  // The upper pane is wider than its picture, and its bars hide what is under them.
  expected(cv::Rect(50, 33, 121, 67)).setTo(0);
  cv::flip(first, expected(cv::Rect(60, 33, 101, 67)), 1);
  const std::string panes =
      "panes: [{input: decode/b, width: 101, height: 67}, {input: flip/a, x: 50, y: 33, width: 121, height: "
      "67}]";
  EXPECT_EQ(difference(result_of(mosaic(panes), cameras), expected), 0);
  EXPECT_EQ(result_of(mosaic(panes + ", width: 200"), cameras).size(), cv::Size(200, 100));

  const auto pane = [](const std::string& input) { return "{input: " + input + ", width: 9, height: 9}"; };
  EXPECT_THAT(refusal_of(mosaic(panes + ", height: 99"), cameras), HasSubstr("reach to 171x100"));
  EXPECT_THAT(refusal_of(mosaic("panes: [" + pane("a") + "]"), cameras),
              ::testing::ContainsRegex("several.*decode/a, flip/a"));
  EXPECT_THAT(refusal_of(mosaic("panes: [" + pane("c") + "]"), cameras), HasSubstr("does not reach"));
  EXPECT_THAT(refusal_of(mosaic("panes: [" + pane("flip") + ", " + pane("flip/cam0") + "]")),
              HasSubstr("two panes"));
  EXPECT_THAT(refusal_of(mosaic("panes: [{input: flip, width: 9}]")),
              ::testing::ContainsRegex("panes.0.: \"height\" is missing"));
  EXPECT_THAT(refusal_of(mosaic("panes: []")), HasSubstr("a list of 1 to 256 maps"));
}

TEST_P(Stages, DenoiseFindsNoiseThatAnEncoderHasSmeared) {
  NEEDS_PROGRAM("ffmpeg")
  write("c.yaml", "cameras: [in.mkv]\nstages: [{type: denoise}]\noutputs: [{uri: out.png}]");
  expect(0,
         "ffmpeg -v error -f lavfi -i color=gray:s=256x144,noise=c0s=14:c0f=t -frames:v 15 -c:v libx264 "
         "-preset veryfast -threads 1 -bf 0 -crf 25 in.mkv");
  const auto noise_left = [&](const std::string& flags) {
    expect(0, camlane("run c.yaml " + flags));
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(picture_at(folder / "out.png"), mean, deviation);
    return deviation[1];
  };
  EXPECT_LT(noise_left(""), 0.3 * noise_left("--set 'stages=[]'"));
}

}  // namespace

}  // namespace camlane::tests
