#pragma once
#include <filesystem>
#include <optional>
#include <string_view>

namespace keelson::test {

/// The root of the checkout, where config.toml is.
[[nodiscard]] std::filesystem::path source_root();

/// The `keelson` command of this build.
[[nodiscard]] std::filesystem::path keelson_program();

/// A file of upstream test data, such as "status/cases.jsonl", in ../shared/data. If it is absent,
/// this says that the test is skipped; when CI is set, it fails the test instead.
///
///     const auto cases = upstream_data("status/cases.jsonl");
///     if (!cases) return;
[[nodiscard]] std::optional<std::filesystem::path> upstream_data(std::string_view name);

}  // namespace keelson::test
