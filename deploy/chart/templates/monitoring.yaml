{{- $monitoring := .Values.monitoring }}
{{- $port := ternary "metrics" "http" (not (empty $monitoring.secure)) }}
{{- $here := dict "root" . "name" .Release.Name "namespace" .Release.Namespace }}
{{- $readers := dict "root" . "name" (print (include "keelson.fullName" .) "-metrics-reader") }}
{{- $scraper := merge (dict "name" (print .Release.Name "-scraper")) $here }}
apiVersion: v1
kind: Service
{{ include "keelson.metadata" (merge (dict "name" (include "keelson.service" .)) $here) }}
spec:
  selector:
    {{- include "keelson.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ if $monitoring.secure }}8443{{ else }}8080{{ end }}, targetPort: {{ $port }}}

{{- if $monitoring.secure }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "keelson.metadata" $readers }}
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
{{- end }}

{{- if and $monitoring.secure $monitoring.podMonitor.enabled }}
{{- /* A PodMonitor can show only a token that is in a Secret. */}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "keelson.metadata" $scraper }}
---
apiVersion: v1
kind: Secret
{{ include "keelson.metadata" $scraper }}
  annotations:
    kubernetes.io/service-account.name: {{ quote $scraper.name }}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "keelson.metadata" $readers }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $readers.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $scraper.name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}

{{- with $monitoring.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "keelson.metadata" (merge (dict "labels" .labels) $here) }}
spec:
  # That makes the job "keelson", which the alerts and the dashboard look for.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "keelson.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: {{ $port }}
      {{- with .interval }}
      interval: {{ quote . }}
      {{- end }}
      {{- if $monitoring.secure }}
      scheme: https
      authorization: {credentials: {name: {{ quote $scraper.name }}, key: token}}
      tlsConfig: {{ .tlsConfig | default (dict "insecureSkipVerify" true) | toJson }}
      {{- end }}
{{- end }}
{{- end }}

{{- if $monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "keelson.metadata" (merge (dict "labels" $monitoring.prometheusRule.labels) $here) }}
spec:
  {{- .Files.Get "generated/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}

{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "keelson.metadata" (merge (dict "name" (print .Release.Name "-dashboard") "labels" $monitoring.dashboard.labels) $here) }}
data:
  keelson.json: {{ .Files.Get "dashboard.json" | fromJson | toJson | quote }}
{{- end }}
