# Four CSI cameras on a Jetson, as one grid served over RTSP.
version: 1
x-mode: &mode {width: 1920, height: 1080, fps: 30}
cameras:
  - {name: front, uri: "csi://0", <<: *mode}
  - {name: back, uri: "csi://1", <<: *mode}
  - {name: left, uri: "csi://2", <<: *mode}
  - {name: right, uri: "csi://3", <<: *mode}
stages:
  - {type: rgba}
  - {type: bilateral, name: smooth}
  - {type: mosaic}
outputs:
  - {uri: "rtsp://127.0.0.1:8554/{camera}"}
web: {listen: "127.0.0.1:8080"}
log: {interval: 10}
