{{/*
What the values come to, as JSON:
  tables  the Pods' configuration, by the table's name
  rights  all that those settings call for, from generated/declarations.json
  files   the entries that the Secret must have
  elects  whether there is an election
*/}}
{{- define "keelson.plan" -}}
{{- $declared := .Files.Get "generated/declarations.json" | fromJson }}
{{- $config := deepCopy (.Values.config | default dict) }}
{{- $monitoring := .Values.monitoring }}

{{- $tables := dict "runtime" dict "election" dict "http" (dict "listen" ":8080") }}
{{- range $name, $table := omit $config "loops" }}{{ $_ := set $tables $name $table }}{{ end }}
{{- range .Values.loops }}{{ $_ := set $tables (print "loops." .) (dig "loops" . dict $config) }}{{ end }}
{{- range $loop, $_ := $config.loops }}
  {{- if not (has $loop $.Values.loops) }}
    {{- fail (printf "config.loops.%s: that loop is not in `loops`" $loop) }}
  {{- end }}
{{- end }}
{{- if $monitoring.secure }}
  {{- $_ := merge $tables.http (dict "metrics_secure" true "metrics_listen" ":8443") }}
{{- else if $monitoring.certificateSecret }}
  {{- fail "monitoring.certificateSecret: it is used only with monitoring.secure" }}
{{- end }}

{{- $rights := list }}
{{- $files := list }}
{{- range $name, $table := $tables }}
  {{- $known := get $declared.tables $name }}
  {{- if and $known.needs (not (has $known.needs $.Values.loops)) }}
    {{- fail (printf "loops: %s needs %s" (trimPrefix "loops." $name) $known.needs) }}
  {{- end }}
  {{- range $known.required }}
    {{- if not (get $table .) }}{{ fail (printf "config.%s.%s is required" $name .) }}{{ end }}
  {{- end }}

  {{- /* The last variant that fits counts. "true" stands for any value that is not empty. */}}
  {{- $variant := dict }}
  {{- range $known.variants }}
    {{- $fits := true }}
    {{- range $key, $wanted := .when }}
      {{- $given := get $table $key }}
      {{- $fits = and $fits $given (has $wanted (list "true" $given)) }}
    {{- end }}
    {{- if $fits }}{{ $variant = . }}{{ end }}
  {{- end }}
  {{- range $variant.rights }}
    {{- if and (eq .resource "signers") $table.signers }}{{ $_ := set . "names" (compact $table.signers) }}{{ end }}
    {{- /* A rule with no names would be for every signer. */}}
    {{- if or .names (ne .resource "signers") }}{{ $rights = append $rights . }}{{ end }}
  {{- end }}

  {{- $_ := merge $table ($variant.presumedFiles | default dict) }}
  {{- range $key := $known.files }}
    {{- with get $table $key }}
      {{- $files = append $files . }}
      {{- $_ := set $table $key (print "/etc/keelson/files/" .) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if $monitoring.certificateSecret }}
  {{- $_ := merge $tables.http (dict "metrics_cert" "/etc/keelson/metrics/tls.crt" "metrics_key" "/etc/keelson/metrics/tls.key") }}
{{- end }}

{{- $election := $tables.election }}
{{- $elects := dig "enabled" true $election }}
{{- if $elects }}
  {{- if $election.identity }}
    {{- fail "config.election.identity: Pods that share an identity would all lead, so leave it empty" }}
  {{- end }}
  {{- $_ := merge $election (dict "name" (include "keelson.fullName" .) "namespace" .Release.Namespace) }}
  {{- $shards := int ($election.shards | default 1) }}
  {{- $leases := list $election.name }}
  {{- range $index := until (ternary $shards 0 (gt $shards 1)) }}
    {{- range list "shard" "replica" }}{{ $leases = append $leases (printf "%s-%s-%d" $election.name . $index) }}{{ end }}
  {{- end }}
  {{- range ternary $declared.election.sharded $declared.election.single (gt $shards 1) }}
    {{- if .names }}{{ $_ := set . "names" $leases }}{{ end }}
    {{- $rights = append $rights (set . "in" $election.namespace) }}
  {{- end }}
{{- else if gt (int .Values.replicas) 1 }}
  {{- fail "replicas: several need an election, or all would do the work" }}
{{- end }}

{{- dict "tables" $tables "rights" $rights "files" (uniq $files) "elects" $elects | toJson }}
{{- end }}

{{/* Helm's toToml would write 20 as 20.0. A JSON string, number or list is TOML already. */}}
{{- define "keelson.config" -}}
{{- range $name, $table := (include "keelson.plan" . | fromJson).tables -}}
[{{ $name }}]
{{ range $key, $value := $table -}}
{{ $key }} = {{ toRawJson $value }}
{{ end }}
{{- end }}
{{- end }}
