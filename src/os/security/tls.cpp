#include "os/security/tls.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "base/text.h"
#include "os/host.h"
#include "os/library.h"
#include "os/lookup.h"

namespace zklock::os {
namespace {

#ifdef ZKLOCK_STATIC

#define OPENSSL(function) function

// The host's configuration is for its own OpenSSL, and may name modules to load.
void start_openssl() { OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr); }

// The paths that are built in are Debian's. Other systems keep all their authorities in one of these.
constexpr std::array bundles{"/etc/ssl/cert.pem", "/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};

void trust_system(SSL_CTX* context) {
  const auto chosen = variable("SSL_CERT_FILE");
  for (const char* bundle : bundles) {
    if (SSL_CTX_load_verify_file(context, chosen.value_or(bundle).c_str()) == 1) break;
  }
  SSL_CTX_load_verify_dir(context, variable("SSL_CERT_DIR").value_or("/etc/ssl/certs").c_str());
  ERR_clear_error();
}

#else

const Library& openssl() {
  static const Library library{fmt::format("libssl.so.{}", OPENSSL_SHLIB_VERSION), "TLS", "libssl3"};
  return library;
}

#define OPENSSL(function) ZKLOCK_LOAD(openssl(), function)

void start_openssl() { OPENSSL(OPENSSL_init_ssl)(0, nullptr); }
void trust_system(SSL_CTX* context) { OPENSSL(SSL_CTX_set_default_verify_paths)(context); }

#endif

using Block = std::array<char, 16384>;

std::string reason_for(unsigned long error) {
  if (ERR_SYSTEM_ERROR(error)) return std::strerror(ERR_GET_REASON(error));
  const char* reason = OPENSSL(ERR_reason_error_string)(error);
  return reason != nullptr ? reason : "unknown error";
}

void require(int result, std::string_view what, const std::string& path) {
  if (result == 1) return;
  throw std::runtime_error(
      fmt::format("cannot use '{}' as the TLS {}: {}; it must be a readable PEM file{}", path, what,
                  reason_for(OPENSSL(ERR_get_error)()),
                  what == "key" ? " with the certificate's key, and no passphrase" : ""));
}

std::string absolute(const std::string& path) {
  return path.empty() ? path : std::filesystem::absolute(path).string();
}

// Changes with the files. Empty if they cannot be read a second time, as a pipe cannot.
std::string editions_of(const TlsFiles& files) {
  std::string editions;
  for (const std::string& path : {files.ca, files.certificate, files.key}) {
    struct stat file {};
    if (path.empty()) continue;
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
    editions +=
        fmt::format("{} {} {}.{};", file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
  }
  return editions;
}

// Java ends the handshake over any other, such as Compose's zk_1.
bool fits_server_name_indication(const std::string& name) {
  const auto is_label = [](const std::string& label) {
    return !label.empty() && label.size() < 64 && !label.starts_with('-') && !label.ends_with('-') &&
           label.find_first_of("_:") == std::string::npos;
  };
  return !is_numeric_address(name) && std::ranges::all_of(split(name, '.'), is_label);
}

}  // namespace

std::optional<std::string> hash_in_base64(const char* algorithm, const std::string& text) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> hash{};
  std::size_t size = 0;
  if (OPENSSL(EVP_Q_digest)(nullptr, algorithm, nullptr, text.data(), text.size(), hash.data(), &size) != 1) {
    OPENSSL(ERR_clear_error)();
    return std::nullopt;
  }
  std::array<unsigned char, 2 * hash.size()> base64{};
  const int length = OPENSSL(EVP_EncodeBlock)(base64.data(), hash.data(), static_cast<int>(size));
  return std::string(base64.begin(), base64.begin() + length);
}

TlsContext::TlsContext(const TlsFiles& files)
    : files_{absolute(files.ca), absolute(files.certificate), absolute(files.key)},
      editions_(editions_of(files)) {
  start_openssl();
  context_ = {OPENSSL(SSL_CTX_new)(OPENSSL(TLS_client_method)()), OPENSSL(SSL_CTX_free)};
  if (!context_) throw std::runtime_error("cannot set up TLS: " + reason_for(OPENSSL(ERR_get_error)()));
  OPENSSL(SSL_CTX_ctrl)(get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  OPENSSL(SSL_CTX_set_verify)(get(), SSL_VERIFY_PEER, nullptr);
  // The default would prompt on the terminal.
  OPENSSL(SSL_CTX_set_default_passwd_cb)(get(), [](char*, int, int, void*) { return 0; });
  if (files.ca.empty()) {
    trust_system(get());
  } else {
    require(OPENSSL(SSL_CTX_load_verify_file)(get(), files.ca.c_str()), "authority", files.ca);
  }
  if (files.certificate.empty()) return;
  require(OPENSSL(SSL_CTX_use_certificate_chain_file)(get(), files.certificate.c_str()), "certificate",
          files.certificate);
  require(OPENSSL(SSL_CTX_use_PrivateKey_file)(get(), files.key.c_str(), SSL_FILETYPE_PEM), "key", files.key);
  require(OPENSSL(SSL_CTX_check_private_key)(get()), "key", files.key);
}

std::string TlsContext::subject() const {
  const X509* certificate = OPENSSL(SSL_CTX_get0_certificate)(get());
  if (certificate == nullptr) return {};
  const std::shared_ptr<BIO> buffer(OPENSSL(BIO_new)(OPENSSL(BIO_s_mem)()), OPENSSL(BIO_free));
  OPENSSL(X509_NAME_print_ex)
  (buffer.get(), OPENSSL(X509_get_subject_name)(certificate), 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  std::array<char, 1024> text{};
  const int size = OPENSSL(BIO_read)(buffer.get(), text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max(size, 0))};
}

std::optional<ServerTime> TlsContext::expiry() const {
  const X509* certificate = OPENSSL(SSL_CTX_get0_certificate)(get());
  std::tm end{};
  if (certificate == nullptr || OPENSSL(ASN1_TIME_to_tm)(OPENSSL(X509_get0_notAfter)(certificate), &end) != 1)
    return std::nullopt;
  return ServerTime(std::chrono::seconds(timegm(&end)));
}

void TlsContext::refresh() {
  const std::string editions = editions_of(files_);
  if (editions.empty() || editions == editions_) return;
  try {
    *this = TlsContext(files_);
  } catch (const std::runtime_error&) {
    OPENSSL(ERR_clear_error)();
  }
}

Tunnel::Tunnel(const TlsContext& context, const std::string& host, Fd network, Fd local)
    : network_(std::move(network)),
      local_(std::move(local)),
      session_(OPENSSL(SSL_new)(context.get()), OPENSSL(SSL_free)) {
  // A certificate has neither the last dot of an absolute name, nor the zone of an address.
  std::string name = host.substr(0, host.find('%'));
  if (name.ends_with('.')) name.pop_back();
  // SSL_set1_host takes an address as well as a name.
  if (!session_ || OPENSSL(SSL_set_fd)(session_.get(), network_.get()) != 1 ||
      OPENSSL(SSL_set1_host)(session_.get(), name.c_str()) != 1) {
    throw std::runtime_error("cannot set up TLS: " + reason_for(OPENSSL(ERR_get_error)()));
  }
  if (fits_server_name_indication(name)) {
    OPENSSL(SSL_ctrl)
    (session_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
}

void Tunnel::prepare(Poller& poller) const {
  const int to_network = (inbound_.empty() ? POLLIN : 0) | (wants_write_ ? POLLOUT : 0);
  const int to_local =
      (established_ && !breakdown_ && outbound_.empty() ? POLLIN : 0) | (inbound_.empty() ? 0 : POLLOUT);
  if (to_network != 0 && !breakdown_) poller.watch(network_.get(), static_cast<short>(to_network));
  if (to_local != 0) poller.watch(local_.get(), static_cast<short>(to_local));
}

void Tunnel::pump() {
  wants_write_ = false;
  if (!established_ && !breakdown_) established_ = succeeded(OPENSSL(SSL_connect)(session_.get()));
  if (established_) {
    // A server that rejects our certificate says why and hangs up. Writing first would see only the hang-up.
    receive();
    send();
  }
  if (breakdown_ && inbound_.empty()) local_.close();
}

void Tunnel::send() {
  while (!breakdown_) {
    if (outbound_.empty()) {
      Block block;
      const ssize_t size = read(local_.get(), block.data(), block.size());
      if (size <= 0) return;
      outbound_.assign(block.data(), static_cast<std::size_t>(size));
    }
    if (!succeeded(OPENSSL(SSL_write)(session_.get(), outbound_.data(), static_cast<int>(outbound_.size()))))
      return;
    outbound_.clear();
  }
}

void Tunnel::receive() {
  for (;;) {
    if (inbound_.empty()) {
      if (breakdown_) return;
      Block block;
      const int size = OPENSSL(SSL_read)(session_.get(), block.data(), block.size());
      if (!succeeded(size)) return;
      inbound_.assign(block.data(), static_cast<std::size_t>(size));
    }
    const ssize_t written = write(local_.get(), inbound_.data(), inbound_.size());
    if (written <= 0) return;
    inbound_.erase(0, static_cast<std::size_t>(written));
  }
}

bool Tunnel::succeeded(int result) {
  if (result > 0) return true;
  const int system_error = errno;
  const int state = OPENSSL(SSL_get_error)(session_.get(), result);
  wants_write_ |= state == SSL_ERROR_WANT_WRITE;
  if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) return false;
  const unsigned long error = OPENSSL(ERR_get_error)();
  OPENSSL(ERR_clear_error)();
  const int reason = state == SSL_ERROR_SSL ? ERR_GET_REASON(error) : 0;
  const long verdict = OPENSSL(SSL_get_verify_result)(session_.get());
  if (verdict != X509_V_OK) {
    breakdown_ = {Breakdown::Kind::certificate, fmt::format("its certificate is not acceptable ({})",
                                                            OPENSSL(X509_verify_cert_error_string)(verdict))};
  } else if (reason >= SSL_AD_REASON_OFFSET) {
    breakdown_ = {Breakdown::Kind::certificate,
                  fmt::format("it refuses our certificate, or wants one ({})", reason_for(error))};
  } else if (reason == SSL_R_WRONG_VERSION_NUMBER) {
    breakdown_ = {Breakdown::Kind::not_tls, "it does not speak TLS"};
  } else if (state == SSL_ERROR_SYSCALL && system_error != 0 && system_error != ECONNRESET &&
             system_error != EPIPE) {
    breakdown_ = {Breakdown::Kind::network, std::strerror(system_error)};
  } else {
    breakdown_ = {
        Breakdown::Kind::network,
        established_
            ? "it hung up"
            : "it hung up on the TLS handshake (is this its secure port? it may also be at maxClientCnxns)"};
  }
  return false;
}

}  // namespace zklock::os
