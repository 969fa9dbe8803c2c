# Retrains every night, and pushes the model unless it is worse. See docs/retraining.md.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: retrain
spec:
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 7200
  jobTemplate:
    spec:
      activeDeadlineSeconds: 21600
      backoffLimit: 2
      podFailurePolicy:
        rules:
          - action: FailJob  # the model was worse, and would be again on the same events
            onExitCodes: {operator: In, values: [3]}
      template:
        metadata:
          labels: {app: retrain}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: retrain
              image: recsieve-train
              args: [retrain, /data, --url, "http://recall:8000"]
              env:
                - {name: NUMBA_CACHE_DIR, value: /tmp/kernels}
              envFrom:
                - secretRef: {name: recsieve-keys}
              resources:
                requests: {cpu: "2", memory: 4Gi}
                limits: {memory: 16Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /data, readOnly: true}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: data, readOnly: true}
            - name: tmp
              emptyDir: {}
---
# The data folder that the first model was trained on. Copy it here, readable by user 10001.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
