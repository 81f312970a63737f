#pragma once
#include <keelson/manager.hpp>

#include <string_view>

namespace keelson::loops::gke_services {

inline constexpr std::string_view istiod_loop_name = "istiod-certificate-approver";
inline constexpr std::string_view oidc_loop_name = "oidc-certificate-approver";

Controller install_istiod(Manager& manager, ControllerOptions options);
Controller install_oidc(Manager& manager, ControllerOptions options);

}  // namespace keelson::loops::gke_services
