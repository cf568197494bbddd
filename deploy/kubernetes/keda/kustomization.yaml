# Scales the workers. It needs KEDA, and a Prometheus that scrapes the fronts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaling.yaml]
