image:
  tag: "1.30"
