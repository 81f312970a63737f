# shellcheck shell=bash
# ./dev chart [--check]
#
# Writes the chart's generated files, or with --check fails if they are out of date.
source scripts/lib/all.sh

[[ $* == '' || $* == --check ]] || die "usage: ./dev chart [--check]"
need_packages jq
build keelson_chart_data
data=$(build/src/app/keelson_chart_data)
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT

cp -r deploy/chart/. "$fresh"
mkdir -p "$fresh/generated"
jq '{tables, election}' <<<"$data" >"$fresh/generated/declarations.json"
jq -f scripts/chart/schema.jq <<<"$data" >"$fresh/values.schema.json"
# Helm reads nothing outside a chart.
cp deploy/alerts.yaml "$fresh/generated"
sed -i -E "s/^(version|appVersion): .*/\1: $(jq -r .version <<<"$data")/" "$fresh/Chart.yaml"

if (($#)); then
  diff -ru deploy/chart "$fresh" || die "the chart is out of date: run './dev chart'"
else
  cp -r "$fresh/." deploy/chart
fi
