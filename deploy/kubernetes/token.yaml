# A lasting token, for a daemon outside the cluster. To revoke it, delete this secret.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: warptrend-token
  namespace: warptrend
  annotations:
    kubernetes.io/service-account.name: warptrend
