#include "core/schema/ticket.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/values.h"

namespace zklock::core {
namespace {

struct Spelling {
  Style style;
  std::string_view name;
  std::string_view lead;
  std::string_view exclusive;
  std::string_view shared;
};
// In the order of Style.
constexpr std::array<Spelling, 4> spellings{{
    {Style::curator, "curator", "_c_", "-lock-", "-lock-"},
    {Style::curator_rw, "curator-rw", "_c_", "-__WRIT__", "-__READ__"},
    {Style::curator_latch, "curator-latch", "_c_", "-latch-", "-latch-"},
    {Style::kazoo, "kazoo", "", "__lock__", "__rlock__"},
}};

constexpr std::string_view brand = "zkl.";
constexpr std::size_t sequence_digits = 10;

std::string format_kind(const Kind& kind) {
  if (kind.limit > 1)
    return fmt::format("{}{}h{:08x}", kind.mode == Mode::counted ? 'n' : 'w', kind.limit, kind.slots);
  return kind.mode == Mode::shared ? "s" : "x";
}

Kind parse_kind(std::string_view text) {
  if (text == "s") return {Mode::shared};
  const auto mark = text.find('h');
  if (mark == 0 || mark == std::string_view::npos) return {};
  Kind kind{text.starts_with('n') ? Mode::counted : Mode::exclusive, 0};
  std::from_chars(text.data() + 1, text.data() + mark, kind.limit);
  std::from_chars(text.data() + mark + 1, text.end(), kind.slots, 16);
  return kind.limit > 1 && kind.limit <= largest_limit && format_kind(kind) == text ? kind : Kind{};
}

std::string_view take_field(std::string_view& text) {
  const auto field = text.substr(0, text.find('.'));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

// Unlike parse_number, this allows no spaces: every release has to read the same number from a name.
std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Reads "zkl.ID.KIND[.FLAG]..."; a later release may add flags.
void parse_traits(std::string_view text, Ticket& ticket) {
  if (!text.starts_with(brand)) return;
  text.remove_prefix(brand.size());
  ticket.id = take_field(text);
  ticket.kind = parse_kind(take_field(text));
  while (!text.empty()) {
    const std::string_view flag = take_field(text);
    ticket.supersedes |= flag == "u";
    if (flag.starts_with('o')) ticket.owner = flag.substr(1);
    if (flag.starts_with('h')) ticket.home = flag.substr(1);
    if (flag.starts_with('i')) ticket.fencer = flag.substr(1);
    if (const auto time = flag.starts_with('d')
                              ? parse_number(flag.substr(1), 0, longest_duration.count() / 1000)
                              : Problem{})
      ticket.lasts = std::chrono::milliseconds(*time);
    if (flag.starts_with('r')) ticket.order = whole_number(flag.substr(1));
    if (flag.starts_with('q')) ticket.priority = whole_number(flag.substr(1)).value_or(0);
    if (flag.starts_with('f')) ticket.first_token = whole_number(flag.substr(1));
    if (!flag.starts_with('p') || ticket.kind.mode != Mode::counted) continue;
    if (const auto pin = parse_number(flag.substr(1), 0, ticket.kind.limit - 1)) ticket.slot = *pin;
    ticket.pinned = ticket.slot.has_value();
  }
  // A candidate has its priority where one that supersedes has its order.
  ticket.stands = ticket.order && !ticket.supersedes;
  if (ticket.stands) ticket.priority = *std::exchange(ticket.order, std::nullopt);
}

}  // namespace

std::string_view style_name(Style style) { return spellings.at(static_cast<std::size_t>(style)).name; }

std::string_view mode_name(Mode mode) {
  if (mode == Mode::counted) return "counted";
  return mode == Mode::shared ? "shared" : "exclusive";
}

Kind counted_kind(std::vector<std::string> slots) {
  if (slots.size() == 1) return {};
  std::ranges::sort(slots);
  std::uint32_t digest = 2166136261U;  // FNV-1a
  for (const auto& slot : slots) {
    for (const unsigned char byte : slot + ',') digest = (digest ^ byte) * 16777619U;
  }
  return {Mode::counted, static_cast<int>(slots.size()), digest};
}

std::string ticket_prefix(const Ticket& ticket) {
  const Spelling& spelling = spellings.at(static_cast<std::size_t>(*ticket.style));
  std::string flags = ticket.supersedes ? ".u" : "";
  if (ticket.pinned) flags += fmt::format(".p{}", *ticket.slot);
  if (!ticket.owner.empty()) flags += ".o" + ticket.owner;
  if (ticket.order) flags += fmt::format(".r{}", *ticket.order);
  if (ticket.stands || ticket.priority != 0)
    flags += fmt::format(".{}{}", ticket.stands ? 'r' : 'q', ticket.priority);
  if (ticket.first_token) flags += fmt::format(".f{}", *ticket.first_token);
  if (!ticket.home.empty()) flags += ".h" + ticket.home;
  if (!ticket.fencer.empty()) flags += ".i" + ticket.fencer;
  if (ticket.lasts) flags += fmt::format(".d{}", ticket.lasts->count());
  return fmt::format("{}{}{}.{}{}{}", spelling.lead, brand, ticket.id, format_kind(ticket.kind), flags,
                     ticket.kind.mode == Mode::shared ? spelling.shared : spelling.exclusive);
}

std::string digest_of(std::string_view text) {
  std::uint64_t digest = 14695981039346656037U;  // FNV-1a
  for (const unsigned char byte : text) digest = (digest ^ byte) * 1099511628211U;
  return fmt::format("{:016x}", digest);
}

std::optional<Ticket> parse_ticket(std::string_view node) {
  if (node.size() < sequence_digits) return std::nullopt;
  std::string_view stem = node.substr(0, node.size() - sequence_digits);
  std::uint64_t sequence = 0;
  if (std::from_chars(stem.end(), node.end(), sequence).ptr != node.end()) return std::nullopt;
  Ticket ticket{std::string(node), static_cast<std::int64_t>(sequence)};
  for (const Spelling& spelling : spellings) {
    const bool exclusive = stem.ends_with(spelling.exclusive);
    if (!exclusive && !stem.ends_with(spelling.shared)) continue;
    ticket.style = spelling.style;
    if (!exclusive) ticket.kind.mode = Mode::shared;
    stem.remove_suffix(exclusive ? spelling.exclusive.size() : spelling.shared.size());
    if (stem.starts_with(spelling.lead)) parse_traits(stem.substr(spelling.lead.size()), ticket);
    break;
  }
  return ticket;
}

}  // namespace zklock::core
