# A driver's screen, from a built-in car with four fisheye cameras. It needs no hardware.
# Try: camlane run configs/driver.yaml --output null --web 127.0.0.1:8080
version: 1
cameras:
  - {name: front, uri: "test://rig/front"}
  - {name: back, uri: "test://rig/back"}
  - {name: left, uri: "test://rig/left"}
  - {name: right, uri: "test://rig/right"}
stages:
  - {type: surround, name: top, rig: virtual-rig/rig.yaml, width: 476, height: 720, meters_per_pixel: 0.018}
  - type: surround
    name: bowl
    from: decode
    rig: virtual-rig/rig.yaml
    width: 800
    height: 316
    view: {eye: [-6.5, 1.8, 4.4], target: [0.2, 0, 0], fov_deg: 80}
  - {type: guides, from: decode, cameras: [back], rig: virtual-rig/rig.yaml, steering_deg: 15}
  # As in a mirror, the car's left is on the left.
  - {type: flip, cameras: [back]}
  - {type: crop, name: rear, cameras: [back], x: 80, y: 95, width: 800, height: 400}
  - type: mosaic
    name: screen
    from: [top, rear, bowl]
    cameras: [top, back, bowl]
    labels: false
    panes:
      - {input: top, x: 0, y: 0, width: 476, height: 720}
      - {input: back, x: 480, y: 0, width: 800, height: 400}
      - {input: bowl, x: 480, y: 404, width: 800, height: 316}
outputs:
  - {uri: "out/{run}/{camera}.mp4"}
