#include "parsers.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/dates.h"
#include "base/slips.h"
#include "base/text.h"
#include "base/values.h"
#include "cli/settings/config_line.h"
#include "cli/settings/settings.h"
#include "core/queue/queue.h"
#include "core/schema/acl.h"
#include "core/schema/layout.h"
#include "core/schema/runs.h"
#include "core/schema/terms.h"
#include "core/session/servers.h"
#include "os/process/terminal.h"
#include "os/signals.h"
#include "zk/wire.h"

namespace {

using namespace zklock;
using namespace zklock::core;

void expect(bool kept, std::string_view promise, std::string_view input) {
  if (kept) return;
  fmt::print(stderr, "broken promise: {}, for {}\n", promise, printable(input));
  std::abort();
}

void try_values(std::string_view input) {
  if (const auto duration = parse_duration(input)) {
    expect(*duration >= Duration::zero() && *duration <= longest_duration, "a duration is in range", input);
    const auto again = parse_duration(format_duration(*duration));
    expect(again && *again <= *duration, "a printed duration reads back, rounded down", input);
  }
  const auto number = parse_number(input, -1000, INT64_MAX);
  expect(!number || (*number >= -1000 && *parse_number(std::to_string(*number), -1000, INT64_MAX) == *number),
         "a number is in range, and reads back", input);
  expect(!parse_switch(input) || trim(input).size() <= 5, "a switch is one word", input);
  if (const auto ensemble = parse_servers(input)) {
    for (const Server& server : ensemble->servers) {
      const auto again = parse_servers(format_server(server));
      // Only brackets admit a percent sign, and only a colon brings them back.
      const bool same = again && again->servers == std::vector{server};
      expect(same || server.host.find('%') != std::string::npos, "a printed server reads back", input);
    }
  }
  const auto acl = parse_acl(input);
  expect(!acl || !acl->empty(), "an ACL is never empty", input);
  const auto credentials = parse_credentials(input);
  expect(!credentials || credentials->find_first_of("\r\n") == std::string::npos, "credentials are one line",
         input);
  expect(!acl || printable(describe(*acl)) == describe(*acl), "an ACL can be shown", input);
}

void try_slips(std::string_view input) {
  const std::string path = '/' + std::string(trim(input));
  if (parse_path(path) && path.size() < 1000) {
    const auto spelled_out = parse_directory(path + '/');
    expect(spelled_out && *spelled_out == path, "every path can be named", input);
  }
  const auto odd = odd_edge(input);
  expect(!odd || printable(*odd) == *odd, "a slip can be shown", input);
  expect(odd || trim(input) == input, "a blank at an end is a slip", input);
  for (const std::string& line : lines_of(input))
    expect(line.find_first_of("\r\n") == std::string::npos && input.find(line) != std::string_view::npos,
           "a line comes from its text", input);

  // Whatever else a password has in it.
  const std::string secret = "hunter2";
  if (input.find(secret) != std::string_view::npos) return;
  const std::string url = fmt::format("zk://ops:{0}{1}{0}@zk1/app", secret, input);
  const auto servers = parse_servers(url);
  expect(!servers && (cli::without_secrets(url) + servers.problem().reason).find(secret) == std::string::npos,
         "a password in a URL is not shown", input);
}

void try_dates(std::string_view input) {
  using namespace std::chrono;
  const ServerTime now(days(20000));
  const TimeZone zone = [&](ServerTime time) { return time < now ? -12600s : -9000s; };
  for (const auto& calendar :
       {parse_every(input), parse_from(input, weeks(2)), parse_from(input, months(1))}) {
    if (!calendar) continue;
    const Period period = period_at(now, *calendar, zone);
    expect(is_valid(*calendar) && period.start.time <= now && now < period.end, "a period holds its time",
           input);
  }
  const Calendar hourly{1h};
  const Period current = period_at(now, hourly, zone);
  if (const auto named = parse_period(input, hourly, zone, current)) {
    expect(named->start.time <= now, "no named period lies ahead", input);
    const auto again = parse_period(format_local(named->start), hourly, zone, current);
    expect(again && again->end == named->end, "a printed period reads back", input);
  }
}

void try_settings(std::string_view input) {
  const auto signal = os::signal_named(input);
  expect(!signal || (*signal > 0 && *signal < NSIG), "a signal is one", input);
  // Neither a file that has been read nor an argument can have one.
  if (input.find('\0') != std::string_view::npos) return;
  const std::string_view line = input.substr(0, input.find('\n'));
  const auto assignment = cli::parse_config_line(line);
  expect(!assignment || assignment->key == "tls" || line.find(assignment->value) != std::string_view::npos,
         "a value comes from its line", input);
  if (line.find('\'') == std::string_view::npos) {
    const auto quoted = cli::parse_config_line(fmt::format("id = '{}' # a comment", line));
    expect(quoted && quoted->value == line, "single quotes keep any value", input);
  }
  try {
    const cli::Settings settings = cli::parse_command_line(split(line, ' '));
    for (const auto& [key, setting] : settings.values)
      expect((cli::find_option(key)->commands & settings.command) != 0, "an option is its command's", input);
  } catch (const cli::Refusal& refusal) {
    expect(printable(refusal.what()) == refusal.what(), "a refusal is printable", input);
  }
}

// As a server's answer to the handshake and to a SASL request; the second time, inside a frame that is for
// us.
void try_replies(std::string_view input) {
  if (input.size() >= zk::greeting_size) {
    const Duration granted = zk::read_greeting(input.substr(0, zk::greeting_size)).timeout;
    expect(zk::read_greeting(zk::make_greeting(granted)).timeout == granted, "a timeout reads back", input);
  }
  std::string framed("\0\0\0\0\x7f\xff\xff\xff", 8);
  framed[3] = static_cast<char>(input.size() + 4);
  for (const std::string& bytes : {std::string(input), framed.append(input)}) {
    std::array<int, 2> ends{};
    os::check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), "make sockets");
    const os::Fd ours(ends[0]);
    const os::Fd theirs(ends[1]);
    os::check(write(theirs.get(), bytes.data(), bytes.size()), "write a reply");
    if (zk::drop_early_reply(ours.get())) continue;
    expect(zk::peek_at_greeting(ours.get()) == zk::Greeting::foreign || bytes.empty() || bytes[0] == '\0',
           "text is no handshake", input);
    const auto answer = zk::RawRequest::sasl(ours.get(), "").answer();
    if (!answer) continue;
    for (const auto& field : {zk::sasl_token(answer->body), zk::own_sasl_id(answer->body)})
      expect(!field || input.find(*field) != std::string_view::npos, "a token or id comes from its reply",
             input);
  }
}

void try_names(std::string_view input) {
  const std::string node = encode_name(input);
  expect(decode_name(node) == input, "a name survives encoding", input);
  expect(input.empty() || input.size() > 80 || parse_name("/a/" + node), "an encoded name is a legal node",
         input);
  expect(decode_name(input).size() <= input.size(), "decoding never lengthens", input);
  const std::string shown = printable(input);
  expect(std::ranges::none_of(shown, [](unsigned char c) { return c < 0x20 || c == 0x7f; }) &&
             printable(shown) == shown,
         "printable text is", input);
  expect(os::width(os::fit(shown, 7)) <= 7, "fitted text fits", input);

  const Queue queue = make_queue(split(input, '\n'));
  const auto holds = holders(queue);
  for (std::size_t i = 0; i < queue.size(); ++i) {
    expect(queue[i].kind.limit >= 1 && queue[i].kind.limit <= largest_limit, "a limit is in range", input);
    if (queue[i].style && !queue[i].foreign()) {
      const auto again = parse_ticket(ticket_prefix(queue[i]) + "0000000001");
      expect(again && again->order == queue[i].order && again->priority == queue[i].priority &&
                 again->first_token == queue[i].first_token,
             "a rank survives rewriting", input);
    }
    const bool repeated = i > 0 && queue[i - 1].node == queue[i].node;
    // With pins, status goes by the slots.
    expect(holds[i] || repeated || std::ranges::any_of(queue, &Ticket::pinned) ||
               std::ranges::count(queue, queue[i].node, &Ticket::node) > 1 ||
               turn_of(queue, queue[i]) != Turn::now,
           "no ticket holds unseen by status", input);
  }
}

void try_records(std::string_view input) {
  const TicketInfo info = read_ticket(input);
  if (info.writable) {
    const std::string written = write_ticket(info, input);
    expect(write_ticket(read_ticket(written), written) == written, "a ticket survives rewriting", input);
  }
  expect(read_slot(write_slot(read_slot(input))) == read_slot(input), "a slot survives rewriting", input);
  if (const auto order = read_order(input))
    expect(*read_order(write_order(*order, input)) == *order, "an order survives rewriting", input);
  if (const auto home = read_home(input))
    expect(write_home(*read_home(write_home(*home))) == write_home(*home), "a home survives rewriting",
           input);
  expect(read_terms(input, {}).size() <= kept_terms, "the history of terms is bounded", input);
  if (const auto eviction = read_eviction(input, {}))
    expect(read_eviction(write_eviction(*eviction), {})->token == eviction->token,
           "an eviction survives rewriting", input);
  if (const auto term = read_term(input)) {
    const auto again = read_term(write_term(*term, input));
    expect(again && write_term(*again) == write_term(*term), "a term survives rewriting", input);
  }
  if (const auto run = read_history_node(input, {})) {
    const std::string written = write_history_node(*run);
    const auto again = read_history_node(written, {});
    expect(again && write_history_node(*again) == written, "a past run survives rewriting", input);
    expect(!run->period || format_local(*run->period).size() >= 20, "a stored period can be printed", input);
  }
  if (const auto record = read_runs(input, {})) {
    const auto again = read_runs(write_runs(*record, input), {});
    expect(again && write_runs(*again) == write_runs(*record), "a run record survives rewriting", input);
    expect(format_time(*record->last_run->started).size() == 24, "a stored time can be printed", input);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  try_values(input);
  try_slips(input);
  try_dates(input);
  try_settings(input);
  try_replies(input);
  try_names(input);
  try_records(input);
  return 0;
}
