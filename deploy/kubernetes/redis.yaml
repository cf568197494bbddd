apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: anchorsmith-redis}
  ports: [{name: redis, port: 6379}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: redis}
spec:
  serviceName: redis
  replicas: 1
  selector:
    matchLabels: {app: anchorsmith-redis}
  template:
    metadata:
      labels: {app: anchorsmith-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: valkey/valkey:9
          args: [valkey-server, --requirepass, $(REDISCLI_AUTH), --dir, /data, --appendonly, "yes",
                 --appendfsync, always, --save, "", --maxmemory-policy, noeviction,
                 --auto-aof-rewrite-min-size, 1gb, --rdbcompression, "no"]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: redis, key: password}
          ports: [{name: redis, containerPort: 6379}]
          readinessProbe:
            exec:
              command: [valkey-cli, -e, ping]
          livenessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: redis}
spec:
  podSelector:
    matchLabels: {app: anchorsmith-redis}
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app, operator: In, values: [anchorsmith-front, anchorsmith-worker, anchorsmith-short-worker]}
