# The main job: four built-in cameras through RGBA and a bilateral filter to video files.
# Try: camlane run configs/demo.yaml --duration 5
version: 1
cameras:
  - {name: front, uri: "test://", width: 640, height: 360}
  - {name: back, uri: "test://", width: 640, height: 360}
  - {name: left, uri: "test://", width: 640, height: 360}
  - {name: right, uri: "test://", width: 640, height: 360}
stages:
  - {type: rgba}
  - {type: bilateral, name: smooth, diameter: 9, sigma_color: 15, sigma_space: 15}
outputs:
  - {uri: "out/{run}/{camera}.mp4"}
