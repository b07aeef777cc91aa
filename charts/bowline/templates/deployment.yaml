apiVersion: apps/v1
kind: Deployment
metadata:
  name: bowline
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: bowline}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: bowline}
  template:
    metadata:
      labels: {app: bowline, app.kubernetes.io/part-of: bowline}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      serviceAccountName: bowline
      nodeSelector: {{ toJson .Values.nodeSelector }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.imagePullSecret }}
      imagePullSecrets:
        - name: {{ quote . }}
      {{- end }}
      containers:
        - name: bowline
          image: {{ .Values.image | default (print "localhost/bowline:" .Chart.AppVersion) | quote }}
          args:
            - controller
            - --listen=0.0.0.0:8080
            - --receiver-addr=0.0.0.0:9292
            - --storage-adv-addr=bowline.$(FLUX_SYSTEM_NAMESPACE).svc.{{ .Values.clusterDomain }}.
            - --enable-leader-election
            - --log-encoding=json
            - --log-level={{ .Values.logLevel }}
            - --watch-all-namespaces={{ .Values.watchAllNamespaces }}
            {{- range .Values.controllerArgs }}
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
          resources: {{ toJson .Values.resources }}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
