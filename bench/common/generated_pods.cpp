#include "bench/common/generated_pods.hpp"

#include <fmt/format.h>

#include "bench/common/dice.hpp"
#include "bench/common/failure.hpp"
#include "bench/common/pod_mold.hpp"

namespace keelson::bench {
namespace {

/// What fills the template's blanks.
struct Blanks {
  std::string team, app, upstream, template_hash, owner_uid, config_digest, cpu, memory;
  std::string repository, release, image_digest, proxy_repository, proxy_release, proxy_digest;
  std::string more_env, more_labels, more_annotations, arguments, init_containers;

  std::string index, name, uid, volume, app_container, proxy_container;
  std::string node, host_ip, pod_ip, created, started, ready, revision, answered, version;
};
BOOST_DESCRIBE_STRUCT(Blanks, (),
                      (team, app, upstream, template_hash, owner_uid, config_digest, cpu, memory,
                       repository, release, image_digest, proxy_repository, proxy_release,
                       proxy_digest, more_env, more_labels, more_annotations, arguments,
                       init_containers, index, name, uid, volume, app_container, proxy_container,
                       node, host_ip, pod_ip, created, started, ready, revision, answered, version))

/// A stretch of the template, and the blank after it, if any.
struct Piece {
  std::string_view text;
  std::string Blanks::* blank = nullptr;
};

std::vector<Piece> pieces_of(std::string_view form) {
  std::vector<Piece> pieces;
  for (auto open = form.find("${"); open != std::string_view::npos; open = form.find("${")) {
    const auto close = form.find('}', open);
    const std::string_view name = form.substr(open + 2, close - open - 2);
    Piece& piece = pieces.emplace_back(Piece{form.substr(0, open)});
    using Members = boost::describe::describe_members<Blanks, boost::describe::mod_public>;
    boost::mp11::mp_for_each<Members>([&](auto member) {
      if (name == member.name) piece.blank = member.pointer;
    });
    if (piece.blank == nullptr) throw Failure{fmt::format("nothing fills a Pod's {}", name)};
    form.remove_prefix(close + 1);
  }
  pieces.push_back({form.substr(0, form.find('\n'))});
  return pieces;
}

/// `form` with each `{0}` a rare word, `{1}` a common one, `{2}` noise and `{3}` a serial number;
/// and so on up to `most` times.
std::string some(Dice& dice, std::size_t most, std::string_view form) {
  std::string text;
  for (std::size_t left = dice.below(most + 1); left > 0; --left) {
    const std::string rare = dice.rare_word();
    const std::string common = dice.common_word();
    const std::string noise = dice.letters(8 + dice.below(24));
    text += fmt::format(fmt::runtime(form), rare, common, noise, left);
  }
  return text;
}

std::string release_number(Dice& dice) {
  const std::size_t release = dice.below(4000);
  return fmt::format("{}.{}.{}", 1 + release / 1000, release / 10 % 100, release % 10);
}

void fill_workload(Blanks& blanks, std::size_t workload) {
  Dice dice{~workload};
  blanks = {.team = dice.common_word(),
            .app = dice.common_word(),
            .upstream = dice.common_word(),
            .template_hash = dice.letters(10),
            .owner_uid = dice.uid(),
            .config_digest = dice.hex(64),
            .cpu = fmt::format("{}m", 50 * (1 + dice.below(19))),
            .memory = fmt::format("{}Mi", 64 * (1 + dice.below(15))),
            .release = release_number(dice),
            .image_digest = dice.hex(64),
            .proxy_repository = "registry.example.com/platform/envoy",
            .proxy_release = "1.31.2",
            .proxy_digest = "cd447e35b8b6d8fe442e3d437204e52db2221a58008a05a6c4647159c324c985",
            .more_env = some(dice, 4, R"(,{{"name":"{1}_{3}","value":"{2}"}})")};
  blanks.app += fmt::format("-{}-{}", dice.common_word(), workload);
  blanks.repository = fmt::format("registry.example.com/{}/{}", blanks.team, blanks.app);
}

void make_distinct(Blanks& blanks, std::size_t workload) {
  Dice dice{~workload << 32U};
  const auto repository = [&] {
    const std::string host = dice.rare_word();
    return fmt::format("{}.example.com/{}", host, dice.rare_word());
  };
  blanks.app = dice.rare_word();
  blanks.app += fmt::format("-{}-{}", dice.rare_word(), workload);
  blanks.upstream = dice.rare_word();
  blanks.repository = repository();
  blanks.proxy_repository = repository();
  blanks.proxy_release = release_number(dice);
  blanks.proxy_digest = dice.hex(64);
  blanks.more_env = some(dice, 16, R"(,{{"name":"{0}_{1}_{3}","value":"{2}"}})");
  blanks.more_labels = some(dice, 6, R"(,"{1}-{3}":"{0}")");
  blanks.more_annotations = some(dice, 4, R"(,"{0}.example.com/{1}-{3}":"{2}")");
  blanks.arguments = fmt::format(R"("args":["serve"{}],)", some(dice, 8, R"(,"--{0}-{1}={2}")"));
  const std::string containers =
      some(dice, 2,
           R"(,{{"name":"{1}-{3}","image":"{0}.example.com/{1}:{2}","command":["/bin/{0}"],)"
           R"("resources":{{}},"terminationMessagePath":"/dev/termination-log",)"
           R"("terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}})");
  if (!containers.empty()) {
    blanks.init_containers = fmt::format(R"("initContainers":[{}],)", containers.substr(1));
  }
}

void add_placeholders(Blanks& blanks) {
  blanks.name =
      fmt::format("{}-{}-{}", blanks.app, blanks.template_hash, placeholder(Slot::suffix));
  for (const auto& [blank, slot] : {std::pair{&Blanks::index, Slot::index},
                                    {&Blanks::uid, Slot::uid},
                                    {&Blanks::volume, Slot::volume},
                                    {&Blanks::app_container, Slot::container_id},
                                    {&Blanks::proxy_container, Slot::container_id},
                                    {&Blanks::node, Slot::node},
                                    {&Blanks::host_ip, Slot::host_ip},
                                    {&Blanks::pod_ip, Slot::pod_ip},
                                    {&Blanks::created, Slot::created},
                                    {&Blanks::started, Slot::started},
                                    {&Blanks::ready, Slot::ready},
                                    {&Blanks::revision, Slot::revision},
                                    {&Blanks::answered, Slot::answered},
                                    {&Blanks::version, Slot::version}}) {
    blanks.*blank = placeholder(slot);
  }
}

}  // namespace

Json generated_sample(std::size_t workload, bool distinct) {
  static const std::vector<Piece> pieces = pieces_of(pod_template());
  Blanks blanks;
  fill_workload(blanks, workload);
  if (distinct) make_distinct(blanks, workload);
  add_placeholders(blanks);
  std::string text;
  for (const Piece& piece : pieces) {
    text += piece.text;
    if (piece.blank != nullptr) text += blanks.*piece.blank;
  }
  return or_throw(parse_json(text));
}

}  // namespace keelson::bench
