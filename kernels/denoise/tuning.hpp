#pragma once

// The filter's constants. The weights and allowances are those that gave the best PSNR on still, panned and
// zoomed clips, with noise of 5 to 20 levels. Variances are shares of the noise's, unless they are in levels.
namespace camlane::kernels::denoising {

// Motion. Each block has one. It starts from that of its cell, which is found in a thumbnail.

inline constexpr int kBlock = 16;
inline constexpr int kCell = 32;
inline constexpr int kShrink = 4;
/// In the thumbnail's pixels, and then in the picture's: 31 pixels a frame in all.
inline constexpr int kCellReach = 7;
inline constexpr int kBlockReach = 3;
/// Of many shifts, one always fits noise a little better than the likelier one does.
inline constexpr float kBias = 1.25F;
/// A fraction of a pixel, or a lift, must explain this many pixels' worth of what is left unexplained.
inline constexpr float kFractionEvidence = 10;
inline constexpr float kLiftEvidence = 4;
inline constexpr float kMostLiftToAround = 2;
/// A slope is taken over two pixels, and comes out too flat in fine texture.
inline constexpr float kFractionScale = 1.6F;
/// Keeps a straight edge from being slid along itself.
inline constexpr float kSlopeDamping = 0.01F;

// The history.

/// In a window around a pixel, the mean squared change shows new texture, and the squared mean change a
/// faint, wide one such as a shadow. Each is allowed so many times what noise gives, and has a weight.
inline constexpr int kWindow = 5;
inline constexpr float kTextureAllowance = 1.4F;
inline constexpr float kTextureWeight = 1.5F;
inline constexpr float kShadeAllowance = 2;
inline constexpr float kShadeWeight = 5;
/// What its variance gains in each frame, so that it spans about 20. Then the same for each pixel's worth of
/// interpolation, which is worse in fine texture.
inline constexpr float kDrift = 0.002F;
inline constexpr float kInterpolationDrift = 0.1F;
inline constexpr float kTextureDrift = 0.25F;
/// The variance of what has just come into the picture.
inline constexpr float kUnknown = 1000;

// The noise level.

/// A larger picture is sampled, in every second block or third along both axes.
inline constexpr int kMostSurveyedBlocks = 2048;
/// In levels. Less is a black bar or a clipped white, which says nothing of the camera.
inline constexpr float kLeastVariance = 0.25F;
inline constexpr int kBinsInOctave = 16;
/// Texture and motion only ever add, so the lowest eighth of the blocks tells. Of pure noise, that quantile
/// is this share of the mean.
inline constexpr int kQuantileParts = 8;
inline constexpr float kQuantileToMean = 0.91F;
/// How fast a pixel's say falls with the slopes around it.
inline constexpr float kRoughnessWeight = 0.04F;
/// Compression smears noise over neighbours, which then show too little of it. But only they are safe from
/// motion that was not followed.
inline constexpr float kMostTemporalToSpatial = 9;
/// Compressed noise is coarse, and takes more smoothing than single pixels tell.
inline constexpr float kCoarseShare = 0.6F;
/// So many times the known variance is another scene.
inline constexpr float kCutRatio = 4;
inline constexpr float kNoiseAdaptation = 0.3F;

// Smoothing.

inline constexpr int kSpatialPasses = 3;
/// The squared difference at which a neighbour counts for nothing, in variances of that difference.
inline constexpr float kTolerance = 27;
/// Of an equal neighbour to the side. One at a corner has its square.
inline constexpr float kNeighborWeight = 0.46F;
/// A difference in brightness counts this much more than one in colour, since detail is mostly brightness.
inline constexpr float kBrightnessEmphasis = 0.4F;

}  // namespace camlane::kernels::denoising
