# Models and archived events. Every pod of both services mounts it, so it needs a shared file system with locks.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: state
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 50Gi}
