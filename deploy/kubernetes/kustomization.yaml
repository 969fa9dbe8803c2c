apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: recsieve
resources: [state.yaml, redis.yaml, rank.yaml, recall.yaml, retrain.yaml]
images:
  - name: recsieve
    newName: registry.example.com/recsieve  # where you pushed the image of deploy/Dockerfile
    newTag: 0.1.0
  - name: recsieve-train
    newName: registry.example.com/recsieve-train  # and that of its target `train`
    newTag: 0.1.0
