#include "frontend/screening.hpp"

#include <algorithm>

namespace symshape::frontend {
namespace {

/// Numbers the paths that are wanted, and all that lead to them, in their order.
std::vector<std::int32_t> places_of(const Paths& paths, std::vector<bool> wanted) {
  for (auto number = static_cast<std::uint32_t>(paths.size()); number-- > 0;) {
    for (const std::uint32_t before : {paths[number].parent, paths[number].key}) {
      if (wanted[number] && before != Paths::kNone) wanted[before] = true;
    }
  }
  std::vector<std::int32_t> places;
  std::int32_t count = 0;
  for (const bool is_wanted : wanted) places.push_back(is_wanted ? count++ : -1);
  return places;
}

void keep_each_once(std::vector<Remembered>& values) {
  std::ranges::sort(values, std::less(), &Remembered::address);
  // Two at one address are different objects if one has died.
  const auto repeats = std::ranges::unique(values, [](const Remembered& a, const Remembered& b) {
    return a.address() == b.address() && a.is_alive() == b.is_alive();
  });
  values.erase(repeats.begin(), repeats.end());
}

}  // namespace

std::unique_ptr<Screening> Screening::make(const Paths& paths,
                                           const std::vector<const PlacedCheck*>& checks,
                                           const std::vector<std::uint32_t>& compared) {
  auto made = std::make_unique<Screening>();
  std::vector<bool> wanted(paths.size());
  for (const PlacedCheck* placed : checks) wanted[placed->path] = true;
  for (const std::uint32_t path : compared) wanted[path] = true;
  made->places_ = places_of(paths, std::move(wanted));

  std::vector<Expectation> expectations;
  const auto place_of = [&](std::uint32_t path) {
    return path == Paths::kNone ? -1 : made->places_[path];
  };
  for (std::uint32_t number = 0; number < paths.size(); ++number) {
    if (place_of(number) < 0) continue;
    const Paths::Path& path = paths[number];
    Expectation& expectation = expectations.emplace_back();
    expectation.source = path.source;
    expectation.parent = place_of(path.parent);
    expectation.key = place_of(path.key);
    if (path.step == Source::Step::object)
      expectation.held = paths.held_address(path.source, made->must_live_);
  }
  // The checks come in the order of their paths.
  for (auto first = checks.begin(), last = first; first != checks.end(); first = last) {
    Expectation& expectation = expectations[place_of((*first)->path)];
    for (; last != checks.end() && (*last)->path == (*first)->path; ++last)
      (*last)->check.add_to(expectation, made->must_live_);
    expectation.accepts = [own = std::vector(first, last)](const HostValue& value) {
      const HostKind kind = value ? value->kind() : HostKind::unknown;
      return std::ranges::all_of(
          own, [&](const PlacedCheck* placed) { return placed->check.holds(value.get(), kind); });
    };
  }
  keep_each_once(made->must_live_);
  made->screen_ = paths.host().make_screen(std::move(expectations));
  return made->screen_ ? std::move(made) : nullptr;
}

bool Screening::passes(const Frame& frame, Reading& reading) {
  reading.rely_on(nullptr, {});
  if (!std::ranges::all_of(must_live_, &Remembered::is_alive) || !screen_->passes(frame))
    return false;
  addresses_ = screen_->addresses();
  reading.rely_on(screen_.get(), places_);
  return true;
}

}  // namespace symshape::frontend
