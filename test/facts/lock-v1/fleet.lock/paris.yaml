version: 1
pinned:
  ConfigMap kube-system/site object.data.zone on hub: eu-0
