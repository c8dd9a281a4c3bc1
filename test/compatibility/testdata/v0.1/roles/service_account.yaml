apiVersion: v1
kind: ServiceAccount
metadata:
  name: evacuator
  namespace: evacuator-system
