# For tests that set the date.

# Starts a server whose clock, and that of every host, is set by "it_is".
travel_in_time() {
  export TZ=CET-1CEST,M3.5.0,M10.5.0/3
  it_is now
  meddle MEDDLE_CLOCK="$PWD/clock"
  mkdir bin
  printf '#!/bin/sh\nexec %s %s "$@"\n' "${MEDDLED[*]}" "$(command -v java)" >bin/java
  chmod +x bin/java
  PATH=$PWD/bin:$PATH own_sandbox
}

# it_is TIME [SECONDS LATER]
it_is() {
  echo $(($(date -d "$1" +%s) + ${2:-0})) >clock.new
  mv clock.new clock
}

# at TIME COMMAND...: runs it at that time.
at() {
  it_is "$1"
  "${MEDDLED[@]}" "${@:2}"
}
