---
# Rendered by fleetc. Edit the sources, not this file.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  namespace: reports
spec:
  jobTemplate:
    spec:
      template:
        spec:
          containers:
            - image: example.com/reports/nightly:2.1.0
              name: report
          restartPolicy: OnFailure
  schedule: "0 2 * * *"
