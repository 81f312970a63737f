#include "loops/node_annotator/decision.hpp"
#include <keelson/selector.hpp>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <array>

namespace keelson::loops::annotator {
namespace {

/// GKE's own labels, which a Node keeps only while its VM asks for them.
constexpr std::array gke_labels{"addon.gke.io/node-local-dns-ds-ready",
                                "beta.kubernetes.io/fluentd-ds-ready",
                                "beta.kubernetes.io/kube-proxy-ds-ready",
                                "beta.kubernetes.io/masq-agent-ds-ready",
                                "beta.kubernetes.io/metadata-proxy-ready",
                                "cloud.google.com/gke-accelerator",
                                "cloud.google.com/gke-gpu",
                                "cloud.google.com/gke-local-nvme-ssd",
                                "cloud.google.com/gke-local-scsi-ssd",
                                "cloud.google.com/gke-local-ssd",
                                "cloud.google.com/gke-nodepool",
                                "cloud.google.com/gke-preemptible",
                                "projectcalico.org/ds-ready"};

/// Sorted as whole pairs and not by key, so "a.b=1" comes before "a=1".
std::string format_labels(const Labels& labels) {
  std::vector<std::string> pairs;
  pairs.reserve(labels.size());
  for (const auto& [key, value] : labels) pairs.emplace_back(key).append("=").append(value);
  std::ranges::sort(pairs);
  return boost::algorithm::join(pairs, ",");
}

}  // namespace

std::optional<Labels> parse_labels(std::string_view text) {
  Labels labels;
  if (text.empty()) return labels;
  std::vector<std::string> pairs;
  boost::algorithm::split(pairs, text, [](char letter) { return letter == ','; });
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) return std::nullopt;
    std::string key = pair.substr(0, equals);
    std::string value = pair.substr(equals + 1);
    if (!is_label_key(key) || !is_label_value(value)) return std::nullopt;
    labels.insert_or_assign(std::move(key), std::move(value));
  }
  return labels;
}

ObjectMeta decide(ObjectMeta node, const cloud::Instance& vm) {
  if (vm.id) node.annotations[std::string{cloud::instance_id_annotation}] = vm.id->text();
  const auto item = vm.item("kube-labels");
  const auto wanted = item ? parse_labels(*item) : std::nullopt;
  if (!wanted) return node;

  std::string& last_applied = node.annotations[std::string{last_applied_annotation}];
  const Labels earlier = parse_labels(last_applied).value_or(Labels{});
  for (const char* key : gke_labels) node.labels.erase(key);
  for (const auto& label : earlier) node.labels.erase(label.first);
  for (const auto& [key, value] : *wanted) node.labels[key] = value;
  last_applied = format_labels(*wanted);
  return node;
}

}  // namespace keelson::loops::annotator
