apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: recsieve
resources: [state.yaml, redis.yaml, rank.yaml, recall.yaml]
images:
  - name: recsieve
    newName: registry.example.com/recsieve  # where you pushed the image of deploy/Dockerfile
    newTag: 0.1.0
