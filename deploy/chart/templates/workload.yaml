{{- $plan := include "keelson.plan" . | fromJson }}
{{- $config := include "keelson.config" . }}
{{- $image := .Values.image }}
{{- $epoch := toDate "2006-01-02T15:04:05Z07:00" "1970-01-01T00:00:00.999Z" }}
{{- $graceSeconds := mustDateModify ($plan.tables.runtime.grace_period | default "25s") $epoch | unixEpoch }}
apiVersion: v1
kind: ConfigMap
{{ include "keelson.ownMetadata" . }}
data:
  {{- dict "config.toml" $config | toYaml | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "keelson.ownMetadata" . }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      {{- include "keelson.selector" . | nindent 6 }}
  {{- if $plan.elects }}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  {{- else }}
  strategy: {type: Recreate}
  {{- end }}
  template:
    metadata:
      labels:
        {{- include "keelson.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum $config | quote }}
    spec:
      serviceAccountName: {{ quote .Release.Name }}
      terminationGracePeriodSeconds: {{ add $graceSeconds 20 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "keelson.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: keelson
          {{- if $image.digest }}
          image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
          {{- end }}
          {{- with $image.pullPolicy }}
          imagePullPolicy: {{ . }}
          {{- end }}
          command: [keelson]
          args: [run, --config, /etc/keelson/config/config.toml]
          ports:
            - {name: http, containerPort: 8080}
            {{- if .Values.monitoring.secure }}
            - {name: metrics, containerPort: 8443}
            {{- end }}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 10, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
          resources:
            {{- toYaml (.Values.resources | default dict) | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/keelson/config, readOnly: true}
            {{- if $plan.files }}
            - {name: files, mountPath: /etc/keelson/files, readOnly: true}
            {{- end }}
            {{- if .Values.monitoring.certificateSecret }}
            - {name: metrics, mountPath: /etc/keelson/metrics, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ quote .Release.Name }}}}
        {{- if $plan.files }}
        - {name: files, secret: {secretName: {{ include "keelson.filesSecret" . | quote }}, defaultMode: 288}}  # 0440
        {{- end }}
        {{- with .Values.monitoring.certificateSecret }}
        - {name: metrics, secret: {secretName: {{ quote . }}, defaultMode: 288}}
        {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "keelson.ownMetadata" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "keelson.selector" . | nindent 6 }}
{{- end }}
