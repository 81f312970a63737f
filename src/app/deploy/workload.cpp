#include "app/deploy/workload.hpp"

#include <keelson/kinds/core.hpp>

#include <fmt/format.h>

#include "loops/common/digest.hpp"
#include "operator/workload.hpp"

namespace keelson::app::deploy {

std::vector<Json> workload_objects(const Installation& installation) {
  program::Workload workload{
      .metadata = {.name = installation.name,
                   .ns = installation.ns,
                   .labels = installation.labels()},
      .account = account_name,
      .replicas = installation.replicas,
      .elects = installation.elects,
      .grace_period = installation.grace_period,
      .container =
          {.name = "keelson",
           .image = installation.image,
           .command = {"keelson"},
           .args = {"run", "--config", fmt::format("{}/{}", config_folder, config_file)},
           .ports = {{.name = "http", .container_port = installation.port}},
           .volume_mounts = {{.name = "config", .mount_path = config_folder, .read_only = true}}},
      .volumes = {{.name = "config", .config_map = ConfigMapVolume{installation.name}}},
      // A new configuration is a new template, so the Pods are replaced.
      .pod_annotations = {{"checksum/config", loops::sha256_hex(installation.config)}},
      .scheduling = installation.scheduling};
  if (const auto port = installation.metrics_port)
    workload.container.ports.push_back({.name = "metrics", .container_port = *port});
  if (!installation.files.empty()) {
    // Mounted whole: the kubelet never renews a file that is mounted by `subPath`.
    workload.volumes.push_back(
        {.name = "files",
         .secret = SecretVolume{.secret_name = installation.secret_name(), .default_mode = 0440}});
    workload.container.volume_mounts.push_back(
        {.name = "files", .mount_path = files_folder, .read_only = true});
  }

  std::vector<Json> objects;
  objects.push_back(to_json(
      ConfigMap{.metadata = workload.metadata, .data = {{config_file, installation.config}}}));
  std::ranges::move(program::workload_objects(std::move(workload)), std::back_inserter(objects));
  return objects;
}

}  // namespace keelson::app::deploy
