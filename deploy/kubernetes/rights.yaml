# What a `kubernetes` executor needs in the cluster. docs/kubernetes.md says how to use it.
# Keep the namespace for this alone: whoever may create pods in it can read its secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: warptrend
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# The daemon's identity. The pods that measure do not run as it, and get no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: warptrend
  namespace: warptrend
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: warptrend
  namespace: warptrend
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, delete]
  # `kubectl exec` opens a WebSocket with GET, and falls back on SPDY with POST.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: warptrend
  namespace: warptrend
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: warptrend
subjects:
  - kind: ServiceAccount
    name: warptrend
    namespace: warptrend
