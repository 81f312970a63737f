{{- $plan := include "keelson.plan" . | fromJson }}
{{- $name := include "keelson.fullName" . }}
{{- /* By namespace, where "" is the whole cluster. */}}
{{- $roles := dict }}
{{- range $right := $plan.rights }}
  {{- $rule := dict "apiGroups" (list (.group | default "")) "resources" (list .resource) "verbs" .verbs }}
  {{- with .names }}{{ $_ := set $rule "resourceNames" . }}{{ end }}
  {{- $namespaces := list (.in | default "") }}
  {{- if has "each-watched-namespace" $namespaces }}
    {{- $namespaces = $plan.tables.runtime.namespaces | default (list "") }}
  {{- end }}
  {{- range $namespaces }}{{ $_ := set $roles . (append (get $roles . | default list) $rule | uniq) }}{{ end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
{{ include "keelson.ownMetadata" . }}
{{- range $namespace, $rules := $roles }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := include "keelson.metadata" (dict "root" $ "name" $name "namespace" $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $.Release.Name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
