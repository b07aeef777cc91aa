apiVersion: v1
kind: ServiceAccount
metadata:
  name: bowline
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: bowline}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bowline-{{ .Release.Namespace }}
  labels: {app.kubernetes.io/part-of: bowline}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects:
  - {kind: ServiceAccount, name: bowline, namespace: {{ .Release.Namespace | quote }}}
