# Four USB cameras. Numbers can change from one boot to the next; `camlane devices` lists names that do not.
version: 1
x-mode: &mode {width: 1280, height: 720, fps: 30}
cameras:
  - {name: front, uri: /dev/video0, <<: *mode}
  - {name: back, uri: /dev/video2, <<: *mode}
  - {name: left, uri: /dev/video4, <<: *mode}
  - {name: right, uri: /dev/video6, <<: *mode}
stages:
  - {type: rgba}
  - {type: bilateral, name: smooth}
  - {type: mosaic}
outputs:
  - {uri: "out/{run}/{camera}_{segment}.mp4", segment_s: 60, max_gb: 10}
web: {listen: "127.0.0.1:8080"}
log: {interval: 10}
