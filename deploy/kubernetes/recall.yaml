# The front door. A pod is one worker on one core.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recall
spec:
  selector:
    matchLabels: {app: recall}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: recall}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # a Service named recsieve would set RECSIEVE_PORT to a URL
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: recall
          image: recsieve
          args: [serve, --role, recall, --redis, "redis://redis:6379/0", --rank-url, "http://rank:8000"]
          env:
            - {name: RECSIEVE_DRAIN, value: "10"}
          envFrom:
            - secretRef: {name: recsieve-keys}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: state}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: recall
spec:
  selector: {app: recall}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: recall
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: recall}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recall
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: recall}
