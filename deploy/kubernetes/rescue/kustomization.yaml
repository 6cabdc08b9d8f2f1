apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: consul
resources:
  - ../access
  - pod.yaml
images:
  # Set newName to where you have pushed the image.
  - name: snaptool
    newName: snaptool
    newTag: 0.1.0
