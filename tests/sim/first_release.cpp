#include "first_release.h"

#include <array>
#include <nlohmann/json.hpp>

#include "base/result.h"

namespace zklock::sim {
namespace {

using namespace core;

struct Disguise {
  std::string_view real;
  std::string_view unknown;
};
constexpr auto disguises = std::to_array<Disguise>({{".p", ".P"},
                                                    {".o", ".O"},
                                                    {".r", ".R"},
                                                    {"\"durable\"", "\"DURABLE\""},
                                                    {"\"candidate\"", "\"CANDIDATE\""},
                                                    {"\"order\"", "\"ORDER\""},
                                                    {"\"history\"", "\"HISTORY\""}});

void swap_names(std::string& text, bool hide) {
  for (const auto& [real, unknown] : disguises) {
    const std::string_view from = hide ? real : unknown;
    if (const auto at = text.find(from); at != std::string::npos)
      text.replace(at, from.size(), hide ? unknown : real);
  }
}

void drop_own_history(std::string& data) {
  if (data.find("\"history\"") == std::string::npos) return;
  auto record = nlohmann::json::parse(data);
  record.erase("history");
  data = record.dump();
}

bool came_later(const decltype(Multi::steps)::value_type& step) {
  return std::visit(
      [](const auto& each) {
        return each.path.starts_with("/z/state/runs/a/") || each.path.starts_with("/z/state/terms/");
      },
      step);
}

void restore(auto& request) {
  if constexpr (requires { request.path; }) swap_names(request.path, false);
  if constexpr (requires { request.data; }) {
    drop_own_history(request.data);
    swap_names(request.data, false);
  }
  if constexpr (requires { request.steps; }) {
    std::erase_if(request.steps, came_later);
    for (auto& step : request.steps) std::visit([](auto& each) { restore(each); }, step);
  }
}

}  // namespace

LinkEvent hide_news(LinkEvent event) {
  if (auto* change = std::get_if<Changed>(&event)) swap_names(change->path, true);
  if (auto* reply = std::get_if<Reply>(&event)) {
    swap_names(reply->text, true);
    for (auto& child : reply->children) swap_names(child, true);
  }
  return event;
}

LinkAction restore_news(LinkAction action) {
  if (auto* send = std::get_if<Send>(&action)) std::visit([](auto& each) { restore(each); }, send->request);
  return action;
}

}  // namespace zklock::sim
