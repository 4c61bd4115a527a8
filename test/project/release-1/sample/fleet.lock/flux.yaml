version: 1
rollouts:
  web:
    layout: "5bf3af8f54"
    wave: others
