version: 1
backend: cpu
gpu: 0
streams: per_stage
transfers: auto
cameras:
  - &camera {name: front, uri: "test://rig/front", width: 96, height: 64, fps: 10, live: false, format: rgb}
  - {<<: *camera, name: back, uri: "test://rig/back"}
  - {<<: *camera, name: left, uri: "test://rig/left"}
  - {<<: *camera, name: right, uri: "test://rig/right"}
stages:
  - rgba
  - {type: bilateral, name: smooth, diameter: 5, sigma_color: 20, sigma_space: 3, window: disc, per_camera: {left: {diameter: 3}}}
  - {type: flip, direction: vertical, cameras: [back]}
  - {type: crop, x: 8, y: 0, width: 80, height: 64, random: false, seed: 1}
  - {type: undistort, lens: calibrated-lens.yaml, zoom: 0.8}
  - {type: resize, width: 40, height: 40, filter: area, fit: letterbox}
  - {type: erode, size: 2}
  - {type: dilate, size: 3}
  - {type: stats, file: "new/stats.csv", overwrite: true}
  - {type: mosaic, columns: 2, labels: false}
  - {type: add, from: smooth, weights: [0.4, 0.3, 0.2, 0.1]}
  - gray
  - {type: surround, from: decode, rig: rig/rig.yaml, width: 60, height: 80, meters_per_pixel: 0.2, balance: true}
outputs:
  - {uri: "new/mosaic-{frame}.png", from: mosaic, every: 5}
  - {uri: "new/gray-{frame}.png", from: gray, every: 5}
  - {uri: "new/surround-{frame}.png", from: surround, every: 5}
  - {name: kept, uri: "videos/{run}/{camera}-{segment}.mkv", from: decode, cameras: front, codec: h264, encoder: software, bitrate_kbps: 20, segment_s: 0.3, max_gb: 1}
sync: {tolerance_ms: 20, timeout_ms: 100}
log: {interval: 0, level: info, format: text, max_mb: 1, files: 2}
record: {dir: recordings, segment_s: 60, max_gb: 1}
