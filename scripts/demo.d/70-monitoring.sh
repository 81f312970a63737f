# shellcheck shell=bash
# Prometheus scrapes keelson, and a second replica over TLS with a token. It evaluates the alerts and
# the dashboard.

prepare() {
  need_prometheus
  if ! have prometheus; then return; fi
  secure_address=127.0.0.1:$(free_port)
  prometheus_url=http://127.0.0.1:$(free_port)
  # So that every panel has something to show.
  demo_loops node-certificate-approver certificate-signer
  demo_set "loops.certificate-signer.ca_cert=$DEMO_DIR/ca.crt"
  demo_set "loops.certificate-signer.ca_key=$DEMO_DIR/ca.key"
  demo_set election.shards=2

  quietly kubectl create clusterrolebinding may-review --clusterrole system:auth-delegator \
    --serviceaccount kube-system:keelson
  quietly kubectl create serviceaccount prometheus
  quietly kubectl create clusterrole metrics-reader --verb get --non-resource-url /metrics
  quietly kubectl create clusterrolebinding metrics-reader --clusterrole metrics-reader \
    --serviceaccount default:prometheus
  kubectl create token prometheus --duration 720h >"$DEMO_DIR/prometheus.token"
  cp deploy/alerts.yaml "$DEMO_DIR"
  cat >"$DEMO_DIR/prometheus.yaml" <<YAML
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yaml]
scrape_configs:
- job_name: keelson
  static_configs: [{targets: ["$DEMO_HTTP"]}]
- job_name: secure
  scheme: https
  tls_config: {ca_file: ca.crt}
  authorization: {credentials_file: prometheus.token}
  static_configs: [{targets: ["$secure_address"], labels: {job: keelson}}]
YAML
  cluster_spawn "$DEMO_DIR" prometheus prometheus --config.file "$DEMO_DIR/prometheus.yaml" \
    --storage.tsdb.path "$DEMO_DIR/prometheus" --web.listen-address "${prometheus_url#http://}"
}

# ask_prometheus PATH [CURL-ARGUMENT...]
ask_prometheus() { curl -fsS --noproxy '*' "$prometheus_url/api/v1/$1" "${@:2}"; }

# count_series QUERY: fails if there is none.
count_series() { ask_prometheus query --data-urlencode "query=$1" | jq -e '.data.result | length | select(. > 0)'; }

rules_are_healthy() { ask_prometheus rules | jq -e '[.data.groups[].rules[].health] | unique == ["ok"]'; }

show() {
  say "Prometheus scrapes two replicas, one over TLS with a token, and evaluates each query of the dashboard"
  if ! have prometheus; then
    echo "Skipped, since prometheus is not installed."
    return
  fi
  local title query queries
  check_certificate "$DEMO_DIR" watched
  demo_replica second --set http.listen= --set http.metrics_secure=true \
    --set "http.metrics_listen=$secure_address" --set "http.metrics_cert=$DEMO_DIR/serving.crt" \
    --set "http.metrics_key=$DEMO_DIR/serving.key"
  await "both replicas to be scraped" count_series 'count(keelson_build_info) == 2'
  # shellcheck disable=SC2016 # They are Grafana's variables.
  queries=$(jq -r '.panels[] | .title + "\t" + .targets[]?.expr' deploy/chart/dashboard.json |
    sed 's/\$namespace/.*/g; s/\$__rate_interval/1m/g')
  while IFS=$'\t' read -r title query; do
    await "data for the panel \"$title\": $query" count_series "$query"
    printf '%-34s %s series\n' "$title" "$(count_series "$query")"
  done <<<"$queries"
  await "the alerts to be evaluated" rules_are_healthy
  ask_prometheus rules | jq -r '[.data.groups[].rules[]] |
    "\(length) alerts are evaluated, and \(map(select(.state == "firing")) | length) fire."'
  cluster_stop "$DEMO_DIR" second TERM
}
