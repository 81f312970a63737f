#pragma once
#include "net/client/write_path.hpp"

namespace keelson::detail {

/// A WebSocket into a Pod, on which each message starts with the number of a channel.
struct PodChannels {
  struct Message {
    std::uint8_t channel = 0;
    std::string bytes;
  };

  WritePath path;
  std::string target_text;
  std::unique_ptr<WebSocketStream> socket;  ///< Null in a dry run.
  bool takes_input = true;
  std::optional<int> exit_code;  ///< Only the reader touches it.

  /// Nothing once the server has closed it.
  [[nodiscard]] Task<Result<std::optional<Message>>> read() const;
  /// Obeys the lease.
  [[nodiscard]] Task<Result<void>> write(std::uint8_t channel, std::string bytes) const;
};

/// Opens a Pod's `subresource` as a write: it obeys the lease and dry run. `query` is escaped.
[[nodiscard]] Task<Result<std::shared_ptr<PodChannels>>> open_channels(WritePath path, Key pod,
                                                                       std::string subresource,
                                                                       std::string query,
                                                                       std::string protocol);

}  // namespace keelson::detail
