// A TLS tunnel between a TCP socket and one end of a socket pair. Nothing listens, so nobody else can ride
// it, and not a byte is taken from the pair before the server is verified.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "os/fd.h"
#include "os/poller.h"

struct ssl_ctx_st;
struct ssl_st;

namespace zklock::os {

struct TlsFiles {
  std::string ca;  // empty for the system's authorities
  std::string certificate;
  std::string key;
};

class TlsContext {
 public:
  // Throws a std::runtime_error that names the file at fault.
  explicit TlsContext(const TlsFiles& files);
  ssl_ctx_st* get() const { return context_.get(); }

  // Of our certificate, as RFC 2253 spells it; or nothing.
  std::string subject() const;
  // When that expires, if there is one.
  std::optional<ServerTime> expiry() const;

  // Reads the files again if they have been replaced. While they are unusable, as when only one of
  // certificate and key is new, the last good ones stay.
  void refresh();

 private:
  TlsFiles files_;
  std::string editions_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// By OpenSSL, once there is a TlsContext. None for an algorithm that it lacks.
std::optional<std::string> hash_in_base64(const char* algorithm, const std::string& text);

class Tunnel {
 public:
  struct Breakdown {
    enum class Kind { network, not_tls, certificate };
    Kind kind;
    std::string reason;
  };

  // The network socket may still be connecting. Both must be non-blocking, and SIGPIPE blocked.
  Tunnel(const TlsContext& context, const std::string& host, Fd network, Fd local);

  void prepare(Poller& poller) const;
  std::vector<int> descriptors() const { return {network_.get(), local_.get()}; }

  // Moves what can be moved. After a breakdown, what was received is still passed on; then the pair is
  // closed.
  void pump();
  bool established() const { return established_; }
  const std::optional<Breakdown>& breakdown() const { return breakdown_; }

 private:
  bool succeeded(int result);
  void send();
  void receive();

  Fd network_;
  Fd local_;
  std::shared_ptr<ssl_st> session_;
  bool established_ = false;
  bool wants_write_ = true;
  std::string outbound_;
  std::string inbound_;
  std::optional<Breakdown> breakdown_;
};

}  // namespace zklock::os
