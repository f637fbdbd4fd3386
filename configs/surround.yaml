# A bird's-eye view of a built-in car with four fisheye cameras. It needs no hardware.
# Try: camlane run configs/surround.yaml --web 127.0.0.1:8080
version: 1
cameras:
  - {name: front, uri: "test://rig/front"}
  - {name: back, uri: "test://rig/back"}
  - {name: left, uri: "test://rig/left"}
  - {name: right, uri: "test://rig/right"}
stages:
  - {type: surround, rig: virtual-rig/rig.yaml}
outputs:
  - {uri: "out/{run}/{camera}.mp4"}
