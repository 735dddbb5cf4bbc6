#include "cli/options.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace zklock::cli {
namespace {

constexpr auto command_table = std::to_array<CommandInfo>({
    {run, "", "-n NAME [OPTIONS] -- COMMAND [ARG...]", "Run a command while holding a lock in ZooKeeper."},
    {leader, "leader", "-n NAME [OPTIONS] [-- COMMAND...]", "Stand for election."},
    {status, "status", "[-n NAME] [--json] [--watch]", "Show holders and waiters."},
    {check, "check", "[-n NAME (--token TOKEN | --owner KEY | --id ID | --succeeded-within D)]",
     "Exit 0 if that holds or leads, or a run has succeeded; else 76."},
    {evict, "evict", "-n NAME [--token TOKEN | --to ID] [--force]",
     "Ask a holder to stop, and wait until it has."},
    {acquire, "acquire", "-n NAME (--pid PID | --max-time D | --persist D)",
     "Hold a lock across commands; prints a token."},
    {release, "release", "-n NAME (--token TOKEN | --owner KEY)", "Let go of a lock taken by acquire."},
    {history, "history", "-n NAME [--json]", "Show the last 100 recorded runs, terms and evictions."},
    {forget, "forget", "(-n NAME [--once KEY] | --older-than D [--dry-run])",
     "Drop one key, all that is stored about a lock, or all idle locks."},
    {doctor, "doctor", "[--json]", "Check that this host and its servers are fit for the guarantees."},
});

constexpr unsigned all =
    run | leader | status | check | evict | acquire | release | history | forget | doctor;
constexpr unsigned taking = run | acquire;
constexpr Reach flag = Reach::flag;
constexpr Reach anywhere = Reach::file_and_environment;

// In the order of --help, whose headings each name their first option.
constexpr auto option_table = std::to_array<Option>({
    {"name", "-n,", "NAME", all & ~doctor, flag, "The lock"},
    {"servers", "-z,", "LIST", all, anywhere, "host[:port],...[/chroot] (default localhost:2181)"},
    {"nonblock", "--try,--nb,", "", taking, flag, "Do not wait; exit 75 if the lock is busy"},
    {"wait", "-w,--timeout,", "D", taking | evict | release, flag,
     "Wait at most D (250ms, 1.5s, 10m, 1h30m)"},
    {"every", "", "PERIOD", run, flag, "Run once in each period (15m, 1h, 1d, 2w, month)"},
    {"pid", "", "PID", acquire, flag, "Let go when this process ends"},
    {"on-elect", "", "CMD", leader, flag, "Run at the start of a term"},
    {"on-demote", "", "CMD", leader, flag, "Run at its end, before another can lead"},
    {"fence", "", "CMD", leader, flag, "Run first if the last term did not end in order"},
    {"json", "", "", status | history | doctor, flag, "Print JSON"},
    {"prometheus", "", "", status, flag, "Print metrics in Prometheus's text format"},
    {"names", "", "", status, flag, "Print only the names of locks"},
    {"watch", "", "", status, flag, "Print again at every change"},
    {"token", "", "TOKEN", check | evict | release, flag, "The holder's fencing token"},
    {"to", "", "ID", evict, flag, "Hand the lead to that candidate, and wait until it is ready"},
    {"succeeded-within", "", "D", check, flag, "Ask whether a recorded run has succeeded that lately"},
    {"older-than", "", "D", forget, flag, "Every idle lock of which nothing was stored for D"},
    {"dry-run", "", "", forget, flag, "Only print their names"},
    {"command", "-c,", "STRING", run | leader, flag, "Run STRING through /bin/sh"},
    {"max-time", "", "D", taking, flag, "Hold the lock for at most D"},
    {"kill-after", "", "D", run | leader, Reach::file, "Time from TERM to KILL (default 10s)"},
    {"stop-signal", "", "SIG", run | leader, flag, "What the command gets in place of TERM"},
    {"on-loss", "", "stop|continue", run, flag, "What the command does if the lock is lost"},
    {"leftovers", "", "leave|wait|kill", run, flag,
     "What becomes of processes it leaves (default leave-daemons)"},
    {"on-follow", "", "CMD", leader, flag, "Run on finding a new leader"},
    {"hook-timeout", "", "D", leader, Reach::file, "Limit for each hook and check (default 30s)"},
    {"check", "", "CMD", leader, flag, "Stand and lead only while CMD succeeds"},
    {"check-interval", "", "D", leader, Reach::file, "Time between checks (default 5s)"},
    {"check-timeout", "", "D", leader, Reach::file, "Limit for each check (default: --hook-timeout)"},
    {"check-fall", "", "N", leader, Reach::file, "Failures in a row that make it unhealthy (default 1)"},
    {"check-rise", "", "N", leader, Reach::file, "Passes in a row that make it healthy (default 1)"},
    {"conflict-exit-code", "-E,", "N", taking, flag, "If the lock is busy, exit N without a message"},
    {"priority", "", "N", taking | leader, flag, "Go ahead of waiters with a lower N (default 0)"},
    {"supersede", "", "", taking, flag, "Make earlier waiters with this flag leave as busy"},
    {"order", "", "N", taking, flag, "Leave as busy if a higher N waits, holds or has held"},
    {"exclusive", "-x,", "", taking, flag, "Hold the lock alone (the default), or the whole of a pool"},
    {"shared", "-s,", "", taking, flag, "Hold it together with other --shared callers"},
    {"limit", "", "N", taking, flag, "Admit N holders, each with its own ZKLOCK_SLOT"},
    {"slots", "", "A,B,...", taking, flag, "Admit one holder for each named slot"},
    {"slot", "", "NAME", taking, flag, "Wait for that slot, and take no other"},
    {"compat", "", "STYLE", taking | leader, flag, "curator, curator-rw, curator-latch or kazoo"},
    {"from", "", "WHEN", run, flag, "Where periods begin (04:30, 'sun 03:00', a date)"},
    {"period", "", "WHEN", run, flag, "Run for that period (a date, or previous), unless it has succeeded"},
    {"min-interval", "", "D", run, flag, "Skip if a run started less than D ago"},
    {"once", "", "KEY", run | forget, flag, "Names a run that is skipped once it has succeeded"},
    {"retry-failed", "", "", run, flag, "Skip only for runs that have succeeded"},
    {"attempts", "", "N", run, flag, "The same, but be busy after N that have not"},
    {"record", "", "", run, flag, "Record the run, and skip nothing"},
    {"force", "", "", taking | evict, flag, "Run although it would be skipped, or its --order is too low"},
    {"persist", "", "D|forever", taking | leader, flag, "Stay held for D through a reboot or an outage"},
    {"owner", "", "KEY", taking | check | release, flag, "Names a hold of acquire --persist"},
    {"keep-on-failure", "", "", run | leader, flag, "Stay held unless the command succeeds"},
    {"id", "", "ID", taking | leader | check, Reach::file,
     "Names a caller or candidate (its host's name by default)"},
    {"note", "", "TEXT", taking | leader | evict, flag, "Shown by status"},
    {"report", "", "FILE", taking, flag, "Write the outcome to FILE as JSON"},
    {"root", "", "PATH", all, anywhere, "The node that locks live under (default /zklock)"},
    {"session-timeout", "", "D", all, anywhere, "How long a dead host keeps a lock (default 30s)"},
    {"connect-timeout", "", "D", all, anywhere,
     "Limit for the first connection (default 10s, or by -w or --every)"},
    {"config", "", "FILE", all, flag, "Read FILE instead of the usual config files"},
    {"auth-file", "", "FILE", all, anywhere, "Holds user:password, as ZKLOCK_AUTH may instead"},
    {"sasl", "", "digest-md5|gssapi", all, anywhere, "Log in with that password, or with Kerberos"},
    {"keytab", "", "FILE", all, anywhere, "Kerberos without kinit; implies --sasl gssapi"},
    {"principal", "", "PRINCIPAL", all, anywhere, "Whose key to use (default: the keytab's first)"},
    {"sasl-service", "", "SERVICE", all, anywhere, "The servers' Kerberos service (default zookeeper)"},
    {"acl", "", "LIST", all, anywhere, "scheme:id:perms,... for the nodes created"},
    {"tls", "", "", all, anywhere, "Connect with TLS"},
    {"no-tls", "", "", all, flag, "Connect without, even to send a password"},
    {"tls-ca", "", "FILE", all, anywhere, "The authorities to trust (default: the system's)"},
    {"tls-cert", "", "FILE", all, anywhere, "The client's certificate"},
    {"tls-key", "", "FILE", all, anywhere, "Its key (default: in the certificate's file)"},
    {"log", "", "FILE", all, anywhere, "Append each event as JSON, or send it to syslog (also ZKLOCK_LOG)"},
    {"verbose", "-v,", "", all, flag, "Say what is happening"},
    {"quiet", "-q,", "", all, flag, "Print only errors"},
    {"help", "-h,", "", all, flag, "Print this help"},
    {"version", "-V,", "", all, flag, "Print the version"},
});

}  // namespace

std::span<const CommandInfo> commands() { return command_table; }
std::span<const Option> options() { return option_table; }

bool names_file(const Option& option, std::string_view value) {
  return !value.empty() && option.value == "FILE" && (option.key != "log" || lower(trim(value)) != "syslog");
}

const Option* find_option(std::string_view name) {
  for (const Option& option : option_table) {
    if (option.key == (name.starts_with("--") ? name.substr(2) : name)) return &option;
    if (name.starts_with('-') && std::ranges::count(split(option.aliases, ','), name) != 0) return &option;
  }
  return nullptr;
}

}  // namespace zklock::cli
