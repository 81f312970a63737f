#include <re2/re2.h>

#include "app/cli/command.hpp"
#include "app/cli/with_client.hpp"
#include "app/types/header.hpp"
#include "app/types/identifiers.hpp"
#include "app/view/terminal.hpp"
#include "model/schema/resource_names.hpp"

#include <algorithm>

namespace keelson::app {
namespace {

const Kind& definition_kind() {
  static const Kind kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};
  return kind;
}

Task<Result<void>> fetch_definitions(Client client, std::vector<std::string> spellings,
                                     std::vector<Manifest>* found) {
  for (const std::string& spelling : spellings) {
    const auto resource = co_await client.resolve_name(spelling);
    if (resource.is(Errc::unknown_kind)) co_return bad_input(resource.error().text());
    if (!resource) co_return resource.error();
    const Kind& kind = (*resource)->kind;
    const Key key{.name = (*resource)->plural + '.' + kind.group};
    auto definition = co_await client.get(definition_kind(), key);
    if (definition.is(Errc::not_found)) {
      co_return bad_input(kind.text() +
                          (detail::built_in_resource(kind)
                               ? " is built in, and its struct is under <keelson/api/>"
                               : " has no CustomResourceDefinition"));
    }
    if (!definition) co_return definition.error();
    found->push_back({std::move(*definition), key.name});
  }
  co_return Result<void>{};
}

class TypesCommand final : public Command {
 public:
  static constexpr About about{
      .name = "types",
      .summary = "Print C++ structs for custom resources",
      .examples =
          "keelson types -f crds/ > types.hpp\n"
          "keelson types certificates.cert-manager.io --cpp-namespace certs",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    flags.several("RESOURCE", "", resources_, "A kind in the cluster, spelled as for kubectl");
    flags.several("-f,--filename", "PATH", paths_, "A file, a folder or -, with definitions");
    flags.text("--api-version", "VERSION", options_.version,
               "Such as v1; otherwise the stored one");
    flags.parsed("--cpp-namespace", "NAME", options_.cpp_namespace, parse_cpp_namespace,
                 "Otherwise one from the group and version, as in example_com::v1");
  }

  Result<int> run(const Invocation& call) override {
    if (paths_.empty() == resources_.empty()) return bad_input("give either -f PATH or a RESOURCE");
    options_.version.erase(0, options_.version.rfind('/') + 1);
    const auto definitions = paths_.empty() ? from_cluster(call) : from_files();
    if (!definitions) return definitions.error();
    const auto header = types::header_for(*definitions, options_);
    const auto printed = header ? print_result(*header) : header.error();
    if (!printed) return printed.error();
    return 0;
  }

 private:
  static Result<std::string> parse_cpp_namespace(const std::string& given) {
    std::string parts = given;
    RE2::GlobalReplace(&parts, "::", ",");
    const auto is_free = [](const std::string& part) {
      return types::is_identifier(part) && part != "std" && part != "boost" && part != "keelson";
    };
    const std::vector<std::string> names = split_list(parts);
    if (join(names, "::") == given && std::ranges::all_of(names, is_free)) return given;
    return bad_input("expected a namespace of your own, such as certs::v1");
  }

  [[nodiscard]] Result<std::vector<Manifest>> from_files() const {
    auto manifests = read_manifests({paths_.begin(), paths_.end()});
    if (!manifests) return manifests.error();
    std::erase_if(manifests->items, [](const Manifest& one) {
      return !one.object.kind().same_objects(definition_kind());
    });
    if (manifests->items.empty())
      return bad_input("found no CustomResourceDefinition").during(join(paths_, ", "));
    return std::move(manifests->items);
  }

  [[nodiscard]] Result<std::vector<Manifest>> from_cluster(const Invocation& call) const {
    std::vector<Manifest> found;
    const auto fetched = with_client(call.cluster, {.log = call.log}, [&](Client client) {
      return fetch_definitions(std::move(client), resources_, &found);
    });
    if (!fetched) return fetched.error();
    return found;
  }

  std::vector<std::string> resources_;
  std::vector<std::string> paths_;
  types::HeaderOptions options_;
};
const RegisterCommand<TypesCommand> types_command;

}  // namespace
}  // namespace keelson::app
