# One input, branched into three stages that run on three streams.
version: 1
cameras:
  - {name: front, uri: "test://"}
stages:
  - {type: rgba}
  - {type: flip, from: rgba, direction: horizontal}
  - {type: crop, from: rgba, width: 640, height: 360, random: true, seed: 7}
  - {type: resize, from: rgba, width: 640, height: 360, filter: area}
outputs:
  - {uri: "out/{run}/flip.mp4", from: flip}
  - {uri: "out/{run}/crop.mp4", from: crop}
  - {uri: "out/{run}/resize.mp4", from: resize}
