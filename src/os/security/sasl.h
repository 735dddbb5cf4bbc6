// The client's side of a SASL exchange, through Cyrus libsasl2. It turns challenges into responses, and knows
// nothing of how they travel.
#pragma once

#include <memory>
#include <string>

struct sasl_conn;

namespace zklock::os {

struct SaslIdentity {
  enum class Mechanism { digest_md5, gssapi };

  bool kerberos() const { return mechanism == Mechanism::gssapi; }

  Mechanism mechanism = Mechanism::digest_md5;
  std::string service;
  std::string user;  // or the principal, which may be left to the keytab or the cache
  std::string password;
  std::string keytab;
};

// Once, before any client is made. Throws a std::runtime_error that says what to install.
void load_sasl(const SaslIdentity& identity);

class SaslClient {
 public:
  struct Step {
    enum class Kind { goes_on, last, failed, kdc_away };
    Kind kind;
    std::string text;  // the response, or the reason
  };

  SaslClient(SaslIdentity identity, std::string host)
      : identity_(std::move(identity)), host_(std::move(host)) {}

  // The first has no challenge. With Kerberos it may block on the KDC.
  Step step(const std::string& challenge);
  // The user, or the principal whose ticket it has used. It is known after the last step.
  std::string user() const;

 private:
  Step start();
  Step converse(const std::string* challenge);

  SaslIdentity identity_;
  std::string host_;
  std::shared_ptr<void> credentials_;
  std::shared_ptr<sasl_conn> connection_;
};

}  // namespace zklock::os
