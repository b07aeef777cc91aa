{{- range $name, $target := dict "bowline" "http-prom" "webhook-receiver" "http-webhook" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: bowline}
spec:
  selector: {app: bowline}
  ports:
    - {name: http, port: 80, targetPort: {{ $target }}}
{{- end }}
{{- range .Values.shards }}
---
apiVersion: v1
kind: Service
metadata:
  name: bowline-{{ . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: bowline, sharding.fluxcd.io/key: {{ quote . }}}
spec:
  selector: {app: "bowline-{{ . }}"}
  ports:
    - {name: http, port: 80, targetPort: http-prom}
{{- end }}
