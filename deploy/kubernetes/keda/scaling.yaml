# The queue's length would be the wrong signal: it holds a few messages, whatever the backlog.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: worker}
spec:
  scaleTargetRef: {name: worker}
  minReplicaCount: 1
  maxReplicaCount: 50
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        # Keep this namespace the same as that in ../kustomization.yaml.
        query: max(anchorsmith_pending_units{namespace="anchorsmith"})
        threshold: "50"
