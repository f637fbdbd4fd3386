// The overlay, mask and rotate stages.

#include <camlane/camlane.hpp>

#include "tests/support/media.hpp"

namespace camlane::tests {
namespace {

using ::testing::AllOf;

struct Marked {
  cv::Mat picture;
  std::vector<Box> boxes;
};

/// Noise with nothing black or white in it, so that whatever is drawn differs from it.
cv::Mat backdrop(cv::Size size) {
  cv::Mat picture(size, CV_8UC4);
  cv::RNG(1).fill(picture, cv::RNG::UNIFORM, cv::Scalar(40, 40, 40, 255), cv::Scalar(200, 200, 200, 256));
  return picture;
}

cv::Mat changes(const cv::Mat& a, const cv::Mat& b) {
  cv::Mat apart;
  cv::absdiff(a, b, apart);
  cv::Mat same;
  cv::inRange(apart, cv::Scalar::all(0), cv::Scalar::all(0), same);
  return ~same;
}

cv::Mat brightness_of(const cv::Mat& rgba) {
  cv::Mat gray;
  cv::cvtColor(rgba, gray, cv::COLOR_RGBA2GRAY);
  return gray;
}

/// How often the levels go from rising to falling, or back.
int turns_in(std::vector<std::uint8_t> levels) {
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  int turns = 0;
  for (std::size_t i = 2; i < levels.size(); ++i) {
    if ((levels[i] > levels[i - 1]) != (levels[i - 1] > levels[i - 2])) ++turns;
  }
  return turns;
}

/// White on black, as OpenCV writes it, filling `size`.
cv::Mat writing(const std::string& text, cv::Size size) {
  cv::Mat page = cv::Mat::zeros(200, 100 * static_cast<int>(text.size()), CV_8U);
  cv::putText(page, text, {20, 120}, cv::FONT_HERSHEY_SIMPLEX, 3, 255, 8, cv::LINE_AA);
  cv::Mat fitted;
  cv::resize(page(cv::boundingRect(page > 127)), fitted, size, 0, 0, cv::INTER_AREA);
  return fitted;
}

double likeness(const cv::Mat& a, const cv::Mat& b) {
  cv::Mat correlation;
  cv::matchTemplate(a, b, correlation, cv::TM_CCOEFF_NORMED);
  return correlation.at<float>(0);
}

class Marking : public OnBackends {
 protected:
  static camlane::Pipeline pipeline_of(const std::string& stages, const Options& options = {},
                                       const std::string& cameras = "{name: gate, uri: 'app://'}") {
    return camlane::Pipeline::parse(
        "backend: " + GetParam() + "\ncameras: [" + cameras + "]\nstages: [" + stages + "]", options);
  }

  static Marked marked_of(const camlane::Frame& frame) {
    const Image& image = frame.image;
    return {cv::Mat(image.height, image.width, CV_8UC4, image.data[0], image.pitch[0]).clone(), frame.boxes};
  }

  /// Pushes the picture `count` times. The last of `stages` is named "last".
  static std::vector<Marked> run(const cv::Mat& picture, const std::string& stages,
                                 const Options& options = {}, int count = 1) {
    auto pipeline = pipeline_of(stages, options);
    Receiver frames = pipeline.receive("last");
    pipeline.start();
    const PixelFormat format = picture.channels() == 1 ? PixelFormat::gray : PixelFormat::rgba;
    std::vector<Marked> results;
    for (int i = 0; i < count; ++i) {
      pipeline.push("gate",
                    {format, picture.cols, picture.rows, {picture.data}, {static_cast<int>(picture.step)}});
      results.push_back(marked_of(frames.next().value()));
    }
    EXPECT_TRUE(pipeline.stop());
    return results;
  }

  static cv::Mat through(const cv::Mat& picture, const std::string& keys) {
    return run(picture, "{name: last, " + keys + "}")[0].picture;
  }

  /// After a detector that finds `boxes` in every `every`th frame, for that many frames.
  static std::vector<Marked> with_boxes(const cv::Mat& picture, const std::vector<Box>& boxes,
                                        const std::string& keys, int every = 1) {
    const Detector detector = [boxes](const Batch& batch) { return std::vector(batch.count, boxes); };
    const std::string detect = cv::format("{type: detect, model: given, width: %d, height: %d, every: %d}",
                                          picture.cols, picture.rows, every);
    return run(picture, detect + ", {name: last, " + keys + "}", {.detectors = {{"given", detector}}}, every);
  }

  static std::string refusal_of(const std::string& stage) {
    try {
      pipeline_of(stage);
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted";
  }

  const cv::Mat scene = backdrop({320, 200});
};
ON_BOTH_BACKENDS(Marking);

TEST_P(Marking, RotateEqualsOpenCvAndTakesTheBoxesAlong) {
  const cv::Rect box(10, 20, 30, 50);
  for (const auto& [degrees, code] : {std::pair{"90", cv::ROTATE_90_CLOCKWISE},
                                      {"180", cv::ROTATE_180},
                                      {"270", cv::ROTATE_90_COUNTERCLOCKWISE}}) {
    const Marked turned =
        with_boxes(scene, {{10, 20, 30, 50}}, std::string("type: rotate, degrees: ") + degrees)[0];
    cv::Mat expected;
    cv::rotate(scene, expected, code);
    EXPECT_EQ(difference(turned.picture, expected), 0) << degrees;
    ASSERT_EQ(turned.boxes.size(), 1);
    const Box& moved = turned.boxes[0];
    cv::rotate(scene(box), expected, code);
    EXPECT_EQ(difference(turned.picture(cv::Rect2d(moved.x, moved.y, moved.width, moved.height)), expected),
              0);
  }
}

TEST_P(Marking, OverlayOutlinesEachBoxInItsLabelsColourAndLeavesTheRest) {
  const std::vector<Box> boxes = {
      {10, 40, 90, 60, "person", 0.9}, {110, 40, 90, 60, "car", 0.5}, {210, 120, 90, 60, "person", 0.25}};
  const Marked marked = with_boxes(scene, boxes, "type: overlay")[0];
  EXPECT_EQ(marked.boxes.size(), 3);
  cv::Mat changed = changes(marked.picture, scene);
  std::vector<cv::Vec4b> colors;
  for (const Box& box : boxes) {
    const cv::Rect rect = cv::Rect2d(box.x, box.y, box.width, box.height);
    colors.push_back(marked.picture.at<cv::Vec4b>(rect.tl()));
    cv::Mat outlined = scene.clone();
    cv::rectangle(outlined, rect, colors.back());
    cv::rectangle(outlined, rect + cv::Point(1, 1) - cv::Size(2, 2), colors.back());
    EXPECT_EQ(difference(marked.picture(rect), outlined(rect)), 0);
    const cv::Rect above(rect.x, rect.y - 14, 90, 14);
    EXPECT_GT(cv::countNonZero(changed(above)), 14 * 40);
    changed(rect | above) = 0;
  }
  EXPECT_EQ(cv::countNonZero(changed), 0);
  EXPECT_EQ(colors[0], colors[2]);
  EXPECT_GT(cv::norm(cv::Vec4i(colors[0]) - cv::Vec4i(colors[1])), 100);
  EXPECT_EQ(difference(with_boxes(scene, boxes, "type: overlay, boxes: false")[0].picture, scene), 0);
}

TEST_P(Marking, HeldBoxesAreDashed) {
  const std::vector<Marked> frames = with_boxes(scene, {{10, 40, 96, 60, "person"}}, "type: overlay", 2);
  const cv::Rect lower_edge(10, 99, 96, 1);
  EXPECT_EQ(cv::countNonZero(changes(frames[0].picture, scene)(lower_edge)), 96);
  EXPECT_EQ(cv::countNonZero(changes(frames[1].picture, scene)(lower_edge)), 48);
}

TEST_P(Marking, ALabelStaysWholeInEveryCorner) {
  const auto label_at = [&](double x, double y, cv::Rect rows) {
    const cv::Mat picture =
        with_boxes(scene, {{x, y, 4, 4, "bicycle", 0.75}}, "type: overlay")[0].picture(rows);
    return picture(cv::boundingRect(changes(picture, scene(rows))));
  };
  const cv::Mat label = label_at(100, 100, {0, 86, 320, 14});
  EXPECT_EQ(difference(label_at(0, 0, {0, 0, 320, 14}), label), 0);
  EXPECT_EQ(difference(label_at(316, 0, {0, 0, 320, 14}), label), 0);
  EXPECT_EQ(difference(label_at(316, 196, {0, 182, 320, 14}), label), 0);
}

TEST_P(Marking, AnyLabelIsHarmless) {
  const auto drawn = [&](const std::string& label, double score = 1) {
    const cv::Mat picture = with_boxes(scene, {{0, 50, 9, 9, label, score}}, "type: overlay")[0].picture;
    return picture(cv::boundingRect(changes(picture, scene)));
  };
  // One mark for each of: two bytes, three, four, a stray byte, a character that is cut off, and a zero.
  const int mark = drawn("a\xC3\xA9z").cols - drawn("az").cols;
  EXPECT_GT(mark, 4);
  EXPECT_EQ(drawn(std::string("a\xC3\xA9\xE6\x97\xA5\xF0\x9F\x98\x80\xFF\xE6\x97z\0", 15)).cols,
            drawn("az").cols + 6 * mark);
  EXPECT_EQ(drawn("{frame}").cols, drawn("{emarf}").cols);
  const cv::Mat cut = drawn(std::string(200, 'W'), 0.5);
  EXPECT_THAT(cut.cols, AllOf(::testing::Gt(300), ::testing::Le(320)));
  // The score is still there.
  const cv::Mat other = drawn(std::string(200, 'W'), 0.8);
  EXPECT_GT(cv::boundingRect(changes(cut, other)).x, 290);
}

TEST_P(Marking, ThousandsOfBoxesAreAllDrawnAndAllHidden) {
  const cv::Mat picture = backdrop({256, 256});
  std::vector<Box> boxes;
  boxes.reserve(4096);
  for (int i = 0; i < 4096; ++i) boxes.push_back({i % 64 * 4.0, (i >> 6) * 4.0, 2, 2, "dot"});
  const cv::Mat hidden =
      with_boxes(picture, boxes, "type: mask, labels: dot, margin: 0, style: fill")[0].picture;
  EXPECT_EQ(cv::countNonZero(changes(hidden, picture)), 4096 * 4);
  // The last label lies on top of all the others.
  const cv::Rect last_label(216, 238, 40, 14);
  EXPECT_EQ(difference(with_boxes(picture, boxes, "type: overlay")[0].picture(last_label),
                       with_boxes(picture, {boxes.back()}, "type: overlay")[0].picture(last_label)),
            0);
}

TEST_P(Marking, TextCanBeReadAtAnySize) {
  for (const cv::Size size : {cv::Size(160, 120), cv::Size(1920, 1080), cv::Size(3840, 2160)}) {
    const cv::Mat white(size, CV_8UC1, cv::Scalar(255));
    const cv::Mat result = brightness_of(through(white, "type: overlay, text: 'R2D58'"));
    const cv::Mat plate = result(cv::boundingRect(result != 255));
    const cv::Mat ink = plate(cv::boundingRect(plate > 127));
    EXPECT_THAT(ink.rows,
                AllOf(::testing::Ge(std::max(8, size.height / 60)), ::testing::Le(size.height / 10)));
    EXPECT_GT(likeness(ink, writing("R2D58", ink.size())), 0.7) << size;
    EXPECT_LT(likeness(ink, writing("K7O14", ink.size())), 0.4) << size;
    EXPECT_GT(cv::countNonZero((ink > 40) & (ink < 215)), ink.cols) << "it is not anti-aliased";
  }
}

TEST_P(Marking, TextGoesInItsCornerAndLeavesTheRest) {
  const auto place_of = [&](const std::string& position) {
    return cv::boundingRect(changes(through(scene, "type: overlay, text: hello" + position), scene));
  };
  const cv::Rect usual = place_of("");
  EXPECT_EQ(usual.tl(), cv::Point(0, 0));
  EXPECT_LT(usual.area(), 60 * 20);
  const cv::Point far = cv::Point(scene.size()) - usual.br();
  EXPECT_EQ(place_of(", position: top_right"), usual + cv::Point(far.x, 0));
  EXPECT_EQ(place_of(", position: Bottom Left"), usual + cv::Point(0, far.y));
  EXPECT_EQ(place_of(", position: bottom-right"), usual + far);
}

TEST_P(Marking, ALongTextIsWrappedAndThenCut) {
  const cv::Mat small = backdrop({160, 120});
  const auto written = [&](const std::string& text) {
    return through(small, "type: overlay, text: \"" + text + '"');
  };
  EXPECT_EQ(difference(written("2026-01-01 08:00:00.250 UTC entrance"),
                       written("2026-01-01\\n08:00:00.250 UTC\\nentrance")),
            0);
  const cv::Mat cut = written(std::string(5000, 'm'));
  EXPECT_EQ(cv::boundingRect(changes(cut, small)).height, 4 * 14);
  EXPECT_GT(difference(cut.rowRange(28, 42), cut.rowRange(42, 56)), 0);
  for (const cv::Size size : {cv::Size(1, 1), cv::Size(3, 200), cv::Size(200, 3)}) {
    const cv::Mat tiny = backdrop(size);
    EXPECT_GT(difference(with_boxes(tiny, {{0, 0, 1, 1, "a"}},
                                    "type: overlay, text: two words, position: bottom-right")[0]
                             .picture,
                         tiny),
              0);
  }
}

TEST_P(Marking, PlaceholdersAreFilledInForEachFrame) {
  auto pipeline = pipeline_of(
      "{type: overlay, name: filled, text: '{camera} #{frame} {time} {{x}}'},"
      "{type: overlay, name: typed, from: decode, text: 'yard #2 00:00:00.080 {{x}}'}",
      {.frames = 3}, "{name: yard, uri: 'test://', width: 320, height: 64, fps: 25, live: false}");
  Receiver filled = pipeline.receive("filled");
  Receiver typed = pipeline.receive("typed");
  pipeline.start();
  for (int number = 0; number < 3; ++number) {
    const double apart =
        difference(marked_of(filled.next().value()).picture, marked_of(typed.next().value()).picture);
    EXPECT_EQ(apart == 0, number == 2);
  }
}

TEST_P(Marking, MaskHidesEveryPixelThatARegionTouchesAndNoOther) {
  const cv::Mat picture = backdrop({100, 50});
  // An arrowhead, which is two triangles; a sliver; and a rectangle along the pixels' edges.
  const std::string regions =
      "regions: [[[0.105, 0.11], [0.6, 0.503], [0.113, 0.95], [0.3, 0.49]], [[0.62, 0], [1, 0.7], [0.621, "
      "0]], "
      "[[0.7, 0.56], [0.7, 1], [0.81, 1], [0.81, 0.56]]]";
  const std::vector<std::vector<cv::Point2f>> parts = {{{10.5, 5.5}, {60, 25.15}, {30, 24.5}},
                                                       {{60, 25.15}, {11.3, 47.5}, {30, 24.5}},
                                                       {{62, 0}, {100, 35}, {62.1, 0}},
                                                       {{70, 28}, {70, 50}, {81, 50}, {81, 28}}};
  cv::Mat touched = cv::Mat::zeros(picture.size(), CV_8U);
  // At 32 times the size, less a rim around each pixel: OpenCV draws a polygon's outline too.
  cv::Mat large = cv::Mat::zeros(picture.size() * 32, CV_8U);
  for (const std::vector<cv::Point2f>& part : parts) {
    std::vector<cv::Point> corners;
    corners.reserve(part.size());
    for (const cv::Point2f& corner : part) corners.emplace_back(corner * 32);
    cv::fillConvexPoly(large, corners, 255);
  }
  cv::Mat near = touched.clone();
  for (int y = 0; y < picture.rows; ++y) {
    for (int x = 0; x < picture.cols; ++x) {
      const cv::Rect around = cv::Rect(32 * x - 2, 32 * y - 2, 36, 36) & cv::Rect({}, large.size());
      touched.at<uchar>(y, x) = cv::countNonZero(large({32 * x + 2, 32 * y + 2, 28, 28})) > 0 ? 255 : 0;
      near.at<uchar>(y, x) = cv::countNonZero(large(around)) > 0 ? 255 : 0;
    }
  }
  for (const std::string style : {"fill", "pixelate", "blur"}) {
    const cv::Mat hidden = changes(through(picture, "type: mask, style: " + style + ", " + regions), picture);
    EXPECT_EQ(cv::countNonZero(touched & ~hidden), 0) << style;
    EXPECT_EQ(cv::countNonZero(hidden & ~near), 0) << style;
    EXPECT_EQ(cv::boundingRect(hidden({62, 27, 22, 23})), cv::Rect(8, 1, 11, 22)) << style;
  }
}

TEST_P(Marking, MaskHidesTheBoxesOfItsLabelsWithTheirMargin) {
  const std::vector<Box> boxes = {
      {100, 50, 30, 60, "face"}, {200, 50, 30, 60, "dog"}, {310.5, 190.5, 9.5, 9.5, "plate"}};
  cv::Mat expected = scene.clone();
  expected({97, 44, 36, 72}) = cv::Scalar(0, 0, 0, 255);
  expected({309, 189, 11, 11}) = cv::Scalar(0, 0, 0, 255);
  const Marked marked = with_boxes(scene, boxes, "type: mask, labels: [face, plate], style: fill")[0];
  EXPECT_EQ(difference(marked.picture, expected), 0);
  EXPECT_EQ(marked.boxes.size(), 3);
  const std::vector<Marked> held =
      with_boxes(scene, boxes, "type: mask, labels: face, margin: 0.5, held: true", 2);
  EXPECT_EQ(cv::boundingRect(changes(held[1].picture, scene)), cv::Rect(85, 20, 60, 120));
  EXPECT_EQ(difference(with_boxes(scene, {}, "type: mask, labels: face")[0].picture, scene), 0);
}

TEST_P(Marking, APlateCannotBeReadAtAnySize) {
  for (const int height : {8, 40, 200}) {
    const cv::Mat plate = writing("KA 4827 ZX", {5 * height, height});
    for (const std::string style : {"pixelate", "blur"}) {
      // Small boxes on it must not show it in finer cells.
      std::vector<Box> boxes = {{0, 0, 5.0 * height, 1.0 * height, "plate"}};
      for (int i = 0; i < 10; ++i)
        boxes.push_back({0.5 * i * height, 0, 0.5 * height, 1.0 * height, "plate"});
      const cv::Mat hidden =
          with_boxes(plate, boxes, "type: mask, labels: plate, style: " + style)[0].picture;
      const cv::Mat levels = brightness_of(hidden);
      EXPECT_LT(likeness(levels, plate), 0.4) << style << height;
      // Nothing is left of the letters' shapes, and there are fewer peaks and troughs than letters.
      EXPECT_EQ(difference(levels, cv::repeat(levels.row(0), height, 1)), 0) << style << height;
      EXPECT_LE(turns_in(levels.row(0)), 4) << style << height;
    }
  }
}

TEST_P(Marking, TheSmallestBoxIsHiddenToo) {
  cv::Mat picture(40, 40, CV_8UC4, cv::Scalar(0, 0, 0, 255));
  picture.at<cv::Vec4b>(20, 20) = cv::Vec4b::all(255);
  const cv::Mat hidden =
      with_boxes(picture, {{20.2, 20.2, 0.5, 0.5, "face"}}, "type: mask, labels: face")[0].picture;
  EXPECT_LT(hidden.at<cv::Vec4b>(20, 20)[0], 10);
  EXPECT_EQ(cv::countNonZero(changes(hidden, picture)), 1);
}

TEST_P(Marking, RegionsCanBeSetForOneCameraAndFromOutside) {
  const std::string stage =
      "{type: mask, name: last, style: fill, regions: [[0, 0], [1, 0], [1, 1]], "
      "per_camera: {gate: {regions: [[[0, 0], [0.5, 0], [0.5, 0.25], [0, 0.25]]]}}}";
  const auto hidden_with = [&](const std::vector<std::string>& set) {
    return cv::boundingRect(changes(run(scene, stage, {.set = set})[0].picture, scene));
  };
  EXPECT_EQ(hidden_with({}), cv::Rect(0, 0, 160, 50));
  EXPECT_EQ(hidden_with({"stages.last.regions=[[[0.5, 0.5], [1, 0.5], [1, 1]]]"}),
            cv::Rect(160, 100, 160, 100));
  EXPECT_EQ(hidden_with({"stages.last.per_camera.gate.regions.0.2.1=0.5"}), cv::Rect(0, 0, 160, 100));
}

TEST_P(Marking, WhatMakesNoSenseIsRefusedWithItsCause) {
  for (const auto& [stage, cause] : std::vector<std::pair<std::string, std::string>>{
           {"mask", "nothing to hide"},
           {"{type: mask, regions: []}", "nothing to hide"},
           {"{type: mask, regions: [[[0, 0], [640, 0], [1, 1]]]}", "from 0 to 1, not \"640\""},
           {"{type: mask, regions: [[[0, 0], [1, 1]]]}", "a polygon of 2 points"},
           {"{type: mask, regions: [[[0, 0], [0.3, 0.3], [1, 1]]]}", "no area"},
           {"{type: mask, regions: [[[0, 0], [1, 0, 1], [1, 1]]]}", "a point that is no [x, y]"},
           {"{type: mask, regions: [0, 0, 1, 1]}", "a list of polygons"},
           {"{type: mask, regions: left}", "not \"left\""},
           {"{type: overlay, text: '{camra}'}", "did you mean \"camera\""},
           {"{type: overlay, text: 'at {time'}", "a { with no }"},
           {"{type: overlay, position: middle}", "top-left"},
           {"rotate", "\"degrees\" is missing"},
           {"{type: rotate, degrees: -90}", "must be 90 or 180 or 270, not \"-90\""}}) {
    EXPECT_THAT(refusal_of(stage), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace camlane::tests
