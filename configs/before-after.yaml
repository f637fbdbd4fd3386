# The same frame before and after a filter, side by side.
version: 1
cameras:
  - {name: front, uri: "test://", width: 960, height: 540}
stages:
  - {type: bilateral, name: smooth}
  - {type: mosaic, from: [decode, smooth]}
outputs:
  - {uri: "out/{run}/{camera}.mp4"}
