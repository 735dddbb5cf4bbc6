# For the files that run the real Curator.
# shellcheck disable=SC2034

setup_file() {
  CLASSPATH=$(printf '/usr/share/java/%s.jar:' curator-{client,framework,recipes} zookeeper guava slf4j-nop)$BATS_FILE_TMPDIR
  export CLASSPATH
  javac -Xlint:none -d "$BATS_FILE_TMPDIR" "$SUPPORT/CuratorPeer.java"
}

JAVA=(java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData)
