# The loops to run; `keelson run --help` lists them. As it stands, this one approves a kubelet's client
# certificate if RBAC says that the requester may have one. It denies and deletes nothing, and it judges
# serving certificates only once it is given their ranges and names.
loops: [node-certificate-approver]

# The tables of keelson's config.toml, but for [http]. The Pods' rights follow from them.
config: {}
#  election: {shards: 4}
#  loops:
#    node-certificate-approver:
#      serving_ip_ranges: [10.0.0.0/16]
#      serving_name_pattern: 'node-[0-9]+'
#    certificate-signer: {ca_cert: tls.crt, ca_key: tls.key}

# A key that names a file, such as ca_key, names an entry of this Secret, which you make. A signer that
# is given no CA looks for ca.crt and ca.key. Empty: RELEASE-files.
filesSecret: ""

image:
  repository: keelson  # No registry has it: push build/keelson-image.tar to one of yours.
  tag: ""              # Empty: the chart's appVersion.
  digest: ""           # In place of the tag.
  pullPolicy: ""
imagePullSecrets: []

replicas: 2

# Give no CPU limit: a leader that is starved loses its Lease.
resources:
  requests: {cpu: 50m, memory: 64Mi}

# Where no node can join until keelson has approved it, tolerate the control plane's:
#   - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
tolerations: []
nodeSelector:
  kubernetes.io/os: linux
priorityClassName: ""

monitoring:
  # Serve /metrics on port 8443 over TLS, to bearer tokens that may get it. Otherwise it is open, on 8080.
  secure: false
  certificateSecret: ""  # With tls.crt and tls.key. Empty: each Pod signs its own.
  # The next two are for the Prometheus Operator, which may choose them by their labels.
  podMonitor:
    enabled: false
    labels: {}
    interval: ""
    tlsConfig: {}  # Empty: the certificate is not verified.
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
