%YAML:1.0
---
camlane_version: 1
model: fisheye
image_width: 960
image_height: 640
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 280., 0., 479.5, 0., 280., 319.5, 0., 0., 1. ]
dist_coeffs: !!opencv-matrix
   rows: 4
   cols: 1
   dt: d
   data: [ 0., 0., 0., 0. ]
