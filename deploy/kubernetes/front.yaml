apiVersion: v1
kind: Service
metadata: {name: front}
spec:
  selector: {app: anchorsmith-front}
  ports: [{name: grpc, port: 50051, appProtocol: grpc}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: front}
spec:
  replicas: 2
  selector:
    matchLabels: {app: anchorsmith-front}
  template:
    metadata:
      labels: {app: anchorsmith-front}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: front
          image: anchorsmith
          command: [anchorsmith-front]
          envFrom: [{configMapRef: {name: settings}}]
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
            - {name: ANCHORSMITH_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
            - {name: ANCHORSMITH_HOST, value: 0.0.0.0}
            - {name: ANCHORSMITH_METRICS_PORT, value: "9464"}
            - {name: ANCHORSMITH_TOKENS_FILE, value: /secrets/tokens/tokens.yaml}
            - {name: ANCHORSMITH_TLS_CERT, value: /secrets/tls/tls.crt}
            - {name: ANCHORSMITH_TLS_KEY, value: /secrets/tls/tls.key}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9464}
          # Kubernetes' gRPC probe does not speak TLS. Liveness does not depend on Redis.
          readinessProbe:
            httpGet: {path: /ready, port: metrics}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: metrics}
            initialDelaySeconds: 10
          # New calls go on arriving until every proxy has heard that the pod is leaving.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tokens, mountPath: /secrets/tokens, readOnly: true}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
      volumes:
        - {name: tokens, secret: {secretName: tokens}}
        - {name: tls, secret: {secretName: front-tls}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: front}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: anchorsmith-front}
