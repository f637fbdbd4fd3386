%YAML:1.0
---
camlane_version: 1
model: fisheye
image_width: 1280
image_height: 1024
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 3.4980770131505068e+02, 0., 6.0426697571989257e+02, 0.,
       3.4804611471898522e+02, 5.3097138291832960e+02, 0., 0., 1. ]
dist_coeffs: !!opencv-matrix
   rows: 4
   cols: 1
   dt: d
   data: [ -3.6727879552634145e-02, 7.8789147426679852e-03,
       -5.6641625774126528e-03, 6.6319733592214484e-04 ]
reprojection_error_px: 2.5428257080287564e-01
