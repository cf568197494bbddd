apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  selector:
    matchLabels: {app: anchorsmith-worker}
  template:
    metadata:
      labels: {app: anchorsmith-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext: {runAsNonRoot: true, runAsUser: 10001}
      containers:
        - name: worker
          image: anchorsmith
          command: [anchorsmith-worker]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage, optional: true}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
            - {name: ANCHORSMITH_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
            - {name: ANCHORSMITH_CONCURRENCY, value: "2"}
            - {name: ANCHORSMITH_HEARTBEAT_FILE, value: /tmp/alive}
          startupProbe:
            exec:
              command: [test, -e, /tmp/alive]
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -2)"']
            periodSeconds: 30
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
