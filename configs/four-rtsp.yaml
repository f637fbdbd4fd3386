# Four network cameras, recorded as they come, and shown as one grid on the live page.
# Put in their addresses, and the password as ${CAM_PASSWORD}: "rtsp://viewer:${CAM_PASSWORD}@front.example/main".
version: 1
x-mode: &mode {width: 1920, height: 1080, fps: 30, codec: h264, transport: tcp}
cameras:
  - {name: front, uri: "rtsp://127.0.0.1:8555/front", <<: *mode}
  - {name: back, uri: "rtsp://127.0.0.1:8555/back", <<: *mode}
  - {name: left, uri: "rtsp://127.0.0.1:8555/left", <<: *mode}
  - {name: right, uri: "rtsp://127.0.0.1:8555/right", <<: *mode}
stages:
  - {type: rgba}
  - {type: bilateral, name: smooth}
  - {type: mosaic}
record: {dir: recordings, segment_s: 60, max_gb: 20}
web: {listen: "127.0.0.1:8080"}
log: {interval: 10}
