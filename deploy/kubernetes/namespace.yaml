apiVersion: v1
kind: Namespace
metadata:
  name: anchorsmith
  labels: {pod-security.kubernetes.io/enforce: restricted}
