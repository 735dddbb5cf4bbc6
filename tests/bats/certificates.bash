# For the files that use TLS.

# authority NAME: writes NAME.key and NAME.crt.
authority() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -out "$1.crt" -subj "/CN=$1" 2>/dev/null
}

# issue NAME AUTHORITY DAYS [ALTERNATIVE_NAME]: likewise. $SUBJECT comes before the common name.
issue() {
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -subj "${SUBJECT:-}/CN=$1" \
    -addext "subjectAltName=${4:-IP:127.0.0.1}" 2>/dev/null |
    openssl x509 -req -CA "$2.crt" -CAkey "$2.key" -days "$3" -copy_extensions copy -out "$1.crt" 2>/dev/null
}

# server_keys DAYS [ALTERNATIVE_NAME]: writes keys.pem for a sandbox, from the authority ca.
server_keys() {
  issue server ca "$@"
  cat server.key server.crt ca.crt >keys.pem
}
