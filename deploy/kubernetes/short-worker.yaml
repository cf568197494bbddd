# Serves small jobs while long units keep the other workers busy. Keep it in step with worker.yaml.
apiVersion: apps/v1
kind: Deployment
metadata: {name: short-worker}
spec:
  selector:
    matchLabels: {app: anchorsmith-short-worker}
  template:
    metadata:
      labels: {app: anchorsmith-short-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A worker finishes its units, which may take ANCHORSMITH_UNIT_SECONDS. Most take a moment.
      terminationGracePeriodSeconds: 1830
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: anchorsmith
          # numba uses the kernels that the image compiled only from a folder that it can write to.
          command: [sh, -c, cp -rT /var/cache/anchorsmith /tmp/kernels && exec anchorsmith-worker]
          envFrom:
            - configMapRef: {name: settings}
            - secretRef: {name: storage, optional: true}
          env:
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
            - {name: ANCHORSMITH_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
            - {name: ANCHORSMITH_CONCURRENCY, value: "1"}
            - {name: ANCHORSMITH_SHORT_ONLY, value: "true"}
            - {name: NUMBA_CACHE_DIR, value: /tmp/kernels}
            - {name: ANCHORSMITH_HEARTBEAT_FILE, value: /tmp/alive}
          startupProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -1)"']
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -newermt "20 seconds ago")"']
            periodSeconds: 5
          livenessProbe:
            exec:
              command: [sh, -c, 'test -n "$(find /tmp/alive -mmin -2)"']
            periodSeconds: 30
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
