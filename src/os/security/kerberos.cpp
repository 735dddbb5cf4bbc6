#include "os/security/kerberos.h"

#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>

#include <array>

#include "os/library.h"

namespace zklock::os {
namespace {

Library gssapi() { return {"libgssapi_krb5.so.2", "Kerberos", "libsasl2-modules-gssapi-mit"}; }

#define GSSAPI(function) ZKLOCK_LOAD(gssapi(), function)

Problem problem_of(OM_uint32 major, OM_uint32 minor) {
  OM_uint32 ignored = 0;
  OM_uint32 more = 0;
  gss_buffer_desc text{};
  const auto display = GSSAPI(gss_display_status);
  display(&ignored, minor != 0 ? minor : major, minor != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE, GSS_C_NO_OID,
          &more, &text);
  Problem problem{{static_cast<const char*>(text.value), text.length}};
  GSSAPI(gss_release_buffer)(&ignored, &text);
  return problem;
}

void release_credentials(gss_cred_id_t credentials) {
  OM_uint32 ignored = 0;
  GSSAPI(gss_release_cred)(&ignored, &credentials);
}

}  // namespace

void load_kerberos() { load_symbol(gssapi(), "gss_acquire_cred_from"); }

Result<std::shared_ptr<void>> kerberos_credentials(const std::string& keytab, const std::string& principal) {
  OM_uint32 minor = 0;
  gss_name_t name = GSS_C_NO_NAME;
  if (!principal.empty()) {
    gss_buffer_desc text{principal.size(), const_cast<char*>(principal.data())};
    const OM_uint32 major =
        GSSAPI(gss_import_name)(&minor, &text, *GSSAPI(GSS_KRB5_NT_PRINCIPAL_NAME), &name);
    if (major != GSS_S_COMPLETE) return problem_of(major, minor);
  }
  const std::string file = "FILE:" + keytab;
  std::array<gss_key_value_element_desc, 2> places{
      {{"client_keytab", file.c_str()}, {"ccache", "MEMORY:zklock"}}};
  const gss_key_value_set_desc store{places.size(), places.data()};
  gss_cred_id_t credentials = GSS_C_NO_CREDENTIAL;
  // Asking for their lifetime has the ticket fetched now, so that a failure is known to be ours.
  OM_uint32 lifetime = 0;
  const OM_uint32 major = GSSAPI(gss_acquire_cred_from)(
      &minor, name, GSS_C_INDEFINITE, *GSSAPI(gss_mech_set_krb5), GSS_C_INITIATE,
      keytab.empty() ? GSS_C_NO_CRED_STORE : &store, &credentials, nullptr, &lifetime);
  OM_uint32 ignored = 0;
  GSSAPI(gss_release_name)(&ignored, &name);
  if (major != GSS_S_COMPLETE) return problem_of(major, minor);
  const std::shared_ptr<void> owned(credentials, release_credentials);
  if (lifetime == 0) return Problem{"Ticket expired"};
  return owned;
}

}  // namespace zklock::os
