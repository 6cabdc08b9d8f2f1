# All that snaptool may do in Kubernetes: list the pods, and ask for one again before it removes what that left.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: snaptool
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: snaptool
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: snaptool
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: snaptool
subjects:
  - kind: ServiceAccount
    name: snaptool
