apiVersion: v1
kind: ConfigMap
metadata:
  name: opening-hours
data:
  weekdays: 08:00-18:00
  weekend: 10:00-14:00
