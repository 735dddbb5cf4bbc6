// Kerberos credentials, through MIT's GSSAPI. They are passed by handle: variables like KRB5CCNAME would
// reach the command too.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"

namespace zklock::os {

// Throws a std::runtime_error that says what to install.
void load_kerberos();

// With a keytab, tickets are fetched as they are needed, into a cache in this process's memory. Without one,
// the caller's cache is read. Either may be empty. It may block on the KDC.
Result<std::shared_ptr<void>> kerberos_credentials(const std::string& keytab, const std::string& principal);

}  // namespace zklock::os
