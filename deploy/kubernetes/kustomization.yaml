# docs/deploy.md lists the secrets to create first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: anchorsmith
resources: [namespace.yaml, redis.yaml, front.yaml, worker.yaml, short-worker.yaml]
# components: [keda]
images:
  - name: anchorsmith
    newName: registry.example.com/anchorsmith
    newTag: 0.3.0
configMapGenerator:
  - name: settings
    literals:
      - ANCHORSMITH_ROOTS=s3://datasets
      - ANCHORSMITH_REDIS_BYTES=2147483648
