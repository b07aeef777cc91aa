{{- range $key := prepend .Values.shards "" }}
{{- $name := trimSuffix "-" (print "bowline-" $key) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    app.kubernetes.io/part-of: bowline
    {{- with $key }}
    sharding.fluxcd.io/key: {{ quote . }}
    {{- end }}
spec:
  replicas: {{ $.Values.replicas }}
  selector:
    matchLabels: {app: {{ $name | quote }}}
  template:
    metadata:
      labels: {app: {{ $name | quote }}, app.kubernetes.io/part-of: bowline}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      serviceAccountName: bowline
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      {{- with $.Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with $.Values.imagePullSecret }}
      imagePullSecrets:
        - name: {{ quote . }}
      {{- end }}
      containers:
        - name: bowline
          image: {{ $.Values.image | default (print "localhost/bowline:" $.Chart.AppVersion) | quote }}
          args:
            - controller
            - --listen=0.0.0.0:8080
            - --receiver-addr=0.0.0.0:9292
            - --storage-adv-addr={{ $name }}.$(FLUX_SYSTEM_NAMESPACE).svc.{{ $.Values.clusterDomain }}.
            - --enable-leader-election
            - --log-encoding=json
            - --log-level={{ $.Values.logLevel }}
            - --watch-all-namespaces={{ $.Values.watchAllNamespaces }}
            {{- if $key }}
            - --watch-label-selector=sharding.fluxcd.io/key={{ $key }}
            {{- else if $.Values.shards }}
            - --watch-label-selector=sharding.fluxcd.io/key notin ({{ join "," $.Values.shards }})
            {{- end }}
            {{- range $.Values.controllerArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: FLUX_SYSTEM_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: http-prom, containerPort: 8080}
            - {name: http-webhook, containerPort: 9292}
          livenessProbe: {httpGet: {path: /healthz, port: http-prom}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http-prom}, timeoutSeconds: 5}
          resources: {{ toJson $.Values.resources }}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
{{- end }}
