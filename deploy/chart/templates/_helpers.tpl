{{/* For what lies, or may lie, outside the release's namespace. */}}
{{- define "keelson.fullName" -}}
{{ .Release.Name }}.{{ .Release.Namespace }}
{{- end }}

{{- define "keelson.selector" -}}
app.kubernetes.io/name: keelson
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* An object's metadata, from the root, its name, its namespace if it has one, and any more labels. */}}
{{- define "keelson.metadata" -}}
metadata:
  name: {{ quote .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- $own := include "keelson.selector" .root | fromYaml }}
    {{- $_ := set $own "app.kubernetes.io/managed-by" .root.Release.Service }}
    {{- merge $own (.labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{- define "keelson.ownMetadata" -}}
{{ include "keelson.metadata" (dict "root" . "name" .Release.Name "namespace" .Release.Namespace) }}
{{- end }}

{{- define "keelson.filesSecret" -}}
{{ .Values.filesSecret | default (print .Release.Name "-files") }}
{{- end }}

{{/* A Service's name begins with a letter and has no dot. */}}
{{- define "keelson.service" -}}
{{- if regexMatch "^[a-z][^.]*$" .Release.Name }}{{ .Release.Name }}
{{- else }}keelson-{{ sha256sum .Release.Name | trunc 8 }}
{{- end }}-metrics
{{- end }}
