# The stages for a dim, noisy camera that is mounted on its side, before and after. A test card stands in for it.
# Try: camlane run configs/low-light.yaml --output null --web 127.0.0.1:8080
version: 1
cameras:
  - {name: yard, uri: "test://", width: 640, height: 360}
stages:
  - {type: rotate, name: before, degrees: 90}
  # Before adjust, while the noise is as strong in the shadows as in the light.
  - {type: denoise}
  - {type: adjust, name: after, gain: [1.1, 1.05, 1], gamma: 1.4, saturation: 1.2}
  - {type: mosaic, from: [before, after]}
outputs:
  - {uri: "out/{run}/{camera}.mp4", fps: 15}
  - {uri: "out/{run}/{frame}.jpg", fps: 0.1, quality: 80}
