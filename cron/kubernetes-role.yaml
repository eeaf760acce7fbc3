# All that mosaic needs of a Kubernetes cluster: to list nodes, pods, their metrics, and Jobs.
# docs/kubernetes.md shows how to apply it and how to log in as this account.
apiVersion: v1
kind: Namespace
metadata:
  name: mosaic
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mosaic-reader
  namespace: mosaic
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mosaic-reader
rules:
  - apiGroups: ["", metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [list]
  # Optional. Without it, Jobs that are suspended, as Kueue queues them, are missing from the queue.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: mosaic-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: mosaic-reader
subjects:
  - kind: ServiceAccount
    name: mosaic-reader
    namespace: mosaic
