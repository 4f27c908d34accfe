// sample_profiles NAME PATH writes a made-up recording the way WEFT_PROFILE does, for the scripts beside it.
#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "inspect/output/profile_files.hpp"
#include "inspect/recording_builder.hpp"

namespace {
using namespace weft::detail::profiling;

// Plays a game's frames on a few threads: each job goes to the one that is free first.
class Game {
 public:
  explicit Game(unsigned threads) : recording_(threads), free_at_(threads) {}

  Recording play(int frames, int particle_jobs) {
    for (int frame = 0; frame < frames; ++frame) play_frame(frame == 41 ? 4 : 1, particle_jobs);
    return recording_;
  }

 private:
  Nanos about(Nanos length) { return length * static_cast<Nanos>(85 + (random_() % 30)) / 100; }

  UnitId job(std::string_view name, Nanos length, const std::vector<UnitId>& after,
             std::string_view data = "") {
    Nanos ready = launch_;
    for (const UnitId before : after) ready = std::max(ready, ends_[before]);
    const auto slot = static_cast<unsigned>(std::ranges::min_element(free_at_) - free_at_.begin());
    const Nanos begin = std::max(ready, free_at_[slot]) + 200;
    if (slot > 0 && begin > free_at_[slot] + (100 * us)) {
      recording_.sleeps.push_back({slot, free_at_[slot] + (20 * us), begin});
    }
    if (random_() % 8 == 0) recording_.steals.push_back({slot, slot == 0 ? 1U : 0U, begin});
    free_at_[slot] = begin + about(length);
    const UnitId id = recording_.run(name, slot, begin, free_at_[slot],
                                     {.parent = main_, .submitted = launch_, .ready = ready});
    for (const UnitId before : after) recording_.edge(before, id, data);
    ends_.resize(id + 1, free_at_[slot]);
    return id;
  }

  std::vector<UnitId> jobs(int count, std::string_view name, Nanos length, const std::vector<UnitId>& after) {
    std::vector<UnitId> ids(static_cast<std::size_t>(count));
    std::ranges::generate(ids, [&] { return job(name, length, after); });
    return ids;
  }

  void park_last_job(std::string_view lock) {
    const Span whole = recording_.spans.back();
    const Nanos middle = (whole.begin + whole.end) / 2;
    recording_.spans.pop_back();
    recording_.span(whole.unit, whole.slot, whole.begin, middle, Ending::mutex, lock);
    recording_.span(whole.unit, whole.slot, middle + (60 * us), whole.end);
  }

  void play_frame(Nanos load, int particle_jobs) {
    const Nanos begin = recording_.end;
    launch_ = begin + about(500 * us);
    recording_.span(main_, 0, begin, launch_, Ending::job, "frame graph");
    recording_.run("input", 0, begin + us, launch_ - (20 * us), {.kind = Kind::zone});
    free_at_[0] = launch_;

    const UnitId broadphase = job("broadphase", 900 * us, {});
    const std::vector<UnitId> poses = jobs(12, "animation", 400 * us, {});
    const std::vector<UnitId> contacts = jobs(8, "narrowphase", 450 * us, {broadphase});
    const UnitId solver = job("solve islands", load * 2200 * us, contacts);
    const Span solving = recording_.spans.back();
    if (load > 1) recording_.pauses.push_back({solving.slot, solving.end - (2 * ms), solving.end - ms});
    recording_.run("velocity iterations", solving.slot, solving.begin + (200 * us), solving.end - (500 * us),
                   {.kind = Kind::zone});
    for (int mesh = 0; mesh < 4; ++mesh) {
      job("skinning", 500 * us, poses);
      if (mesh % 2 == 1) park_last_job("vertex pool");
    }
    jobs(particle_jobs, "particle", 300, {});
    UnitId last = solver;
    for (const char* pass : {"cull shadows", "cull opaque", "cull transparent", "sort draws"}) {
      last = job(pass, 750 * us, {last}, last == solver ? "transforms" : "draw list");
    }
    jobs(8, "record commands", 350 * us, {last});

    const Nanos done = std::ranges::max(free_at_) + us;
    recording_.span(main_, 0, done, done + about(600 * us));
    recording_.join(main_);
    recording_.run("present", 0, done + us, recording_.end - us, {.kind = Kind::zone});
    recording_.frame_marks.push_back(recording_.end);
  }

  RecordingBuilder recording_;
  UnitId main_ = recording_.main_thread();
  std::mt19937 random_;
  std::vector<Nanos> free_at_;
  std::vector<Nanos> ends_;  // By unit.
  Nanos launch_ = 0;
};

// Each name serves as a job that migrates, a zone that outlasts its job, a lock and a resource.
Recording awkward_names() {
  RecordingBuilder recording(2);
  UnitId previous = none;
  for (const char* name :
       {"say \"hi\"", "back\\slash\\", "two\nlines\t\x01", "</script><b id=bold>", "<!--<script>",
        "\xE7\x89\xA9\xE7\x90\x86", "bad \xFF\xC0\xAF\xED\xA0\x80\xE7", "</pre>&amp;"}) {
    const Nanos begin = recording.end;
    const UnitId job = recording.unit(name);
    recording.span(job, 0, begin, begin + ms + 1, Ending::mutex, name);
    recording.run(name, 0, begin + 7, begin + ms + 30, {.kind = Kind::zone});
    recording.span(job, 1, begin + (2 * ms), begin + (3 * ms));
    recording.edge(previous, job, name);
    previous = job;
  }
  recording.threads[1].name = recording.names.intern("</script>\"");
  return recording;
}

Recording sample(std::string_view name) {
  if (name == "game") return Game(4).play(120, 0);
  if (name == "wide") return Game(32).play(60, 200);
  if (name == "large") return Game(4).play(1, 200'000);
  if (name == "long") return Game(4).play(5'000, 0);
  if (name.starts_with("nonsense"))
    return nonsense(static_cast<unsigned>(std::stoul(std::string(name.substr(8)))));
  return name == "names" ? awkward_names() : Recording{};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: sample_profiles game|wide|large|long|names|empty|nonsenseSEED PATH\n", stderr);
    return 2;
  }
  const ProfileFiles files = write_profile_files(sample(argv[1]), argv[2]);
  std::fputs(files.message.c_str(), stderr);
  return files.complete ? 0 : 1;
}
