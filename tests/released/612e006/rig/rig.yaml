# The built-in car of test://rig/front, back, left and right. docs/surround.md explains the format.
version: 1
vehicle: {length: 4.6, width: 1.9}
cameras:
  front:
    lens: lens.yaml
    ground_points:
      - {pixel: [223.1, 372.0], ground: [3, 1.5]}
      - {pixel: [735.9, 372.0], ground: [3, -1.5]}
      - {pixel: [277.5, 251.6], ground: [5, 2.5]}
      - {pixel: [681.5, 251.6], ground: [5, -2.5]}
      - {pixel: [479.5, 281.5], ground: [4, 0]}
      - {pixel: [172.5, 321.6], ground: [3.5, 3]}
  back:
    lens: lens.yaml
    ground_points:
      - {pixel: [240.6, 376.9], ground: [-3, -1.5]}
      - {pixel: [718.4, 376.9], ground: [-3, 1.5]}
      - {pixel: [280.3, 245.8], ground: [-5, -2.5]}
      - {pixel: [678.7, 245.8], ground: [-5, 2.5]}
      - {pixel: [479.5, 281.1], ground: [-4, 0]}
      - {pixel: [181.5, 323.4], ground: [-3.5, -3]}
  left:
    lens: lens.yaml
    ground_points:
      - {pixel: [744.3, 338.9], ground: [2.5, 1.6]}
      - {pixel: [175.5, 335.8], ground: [-2, 1.6]}
      - {pixel: [684.0, 198.8], ground: [3, 3.5]}
      - {pixel: [238.5, 209.4], ground: [-2.5, 3.5]}
      - {pixel: [395.7, 236.0], ground: [0, 2.5]}
      - {pixel: [507.9, 131.6], ground: [1, 5]}
  right:
    lens: lens.yaml
    ground_points:
      - {pixel: [214.7, 338.9], ground: [2.5, -1.6]}
      - {pixel: [783.5, 335.8], ground: [-2, -1.6]}
      - {pixel: [275.0, 198.8], ground: [3, -3.5]}
      - {pixel: [720.5, 209.4], ground: [-2.5, -3.5]}
      - {pixel: [563.3, 236.0], ground: [0, -2.5]}
      - {pixel: [451.1, 131.6], ground: [1, -5]}
