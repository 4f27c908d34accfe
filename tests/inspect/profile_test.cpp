#include "weft/profile.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <iomanip>
#include <locale>
#include <sstream>
#include <string>

#include "inspect/recording_builder.hpp"
#include "inspect/text/text.hpp"

namespace profile_test {
using namespace weft::detail::profiling;
using namespace std::chrono_literals;
using weft::Profile;

Profile parked_job() {
  RecordingBuilder recording(2);
  recording.dropped = {.frames = 7, .events = 1234};
  const UnitId job = recording.unit("physics");
  recording.span(job, 0, 6 * ms, 10 * ms);
  recording.span(job, 1, 0, 2 * ms, Ending::mutex, "world");
  recording.frame_marks = {5 * ms};
  recording.steals = {{.slot = 1, .victim = 0, .time = 0}};
  return make_profile(recording);
}

TEST(Profile, ListsSpansInTimeOrderWithWhyTheyEnded) {
  const Profile profile = parked_job();
  ASSERT_EQ(profile.spans().size(), 2U);
  const Profile::Span& first = profile.spans()[0];
  EXPECT_EQ(first.name, "physics");
  EXPECT_EQ(first.slot, 1U);
  EXPECT_EQ(first.frame, 7U);
  EXPECT_EQ(first.end - first.begin, 2ms);
  EXPECT_EQ(first.ending, Profile::Ending::mutex);
  EXPECT_EQ(first.waited_for, "world");
  EXPECT_EQ(profile.spans()[1].frame, 8U);
  EXPECT_EQ(profile.spans()[1].ending, Profile::Ending::finished);
}

TEST(Profile, TotalsEachThread) {
  const Profile profile = parked_job();
  ASSERT_EQ(profile.threads().size(), 2U);
  const Profile::Thread& worker = profile.threads()[1];
  EXPECT_EQ(worker.name, "worker 1");
  EXPECT_DOUBLE_EQ(worker.busy_share, 0.2);
  EXPECT_EQ(worker.steals, 1U);
  EXPECT_EQ(worker.parks, 1U);
}

TEST(Profile, SummarySaysWhatRanWaitedAndWasDropped) {
  const std::string summary = parked_job().summary();
  for (const char* words : {"2 frames in 10.0 ms", "oldest 7 frames, 1234 events", "p50 5.00 ms", "physics",
                            "mutex \"world\"", "Critical path", "(simulated)", "64 cores"}) {
    EXPECT_NE(summary.find(words), std::string::npos) << words << " is missing from\n" << summary;
  }
}

TEST(Profile, MayBeEmpty) {
  const Profile profile;
  EXPECT_TRUE(profile.spans().empty());
  EXPECT_TRUE(profile.threads().empty());
  EXPECT_TRUE(profile.summary().ends_with("No work was recorded.\n"));
}

struct GroupedDigits : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\1"; }
};

TEST(Profile, OutputIgnoresTheStreamsLocaleAndFlags) {
  const Profile profile = parked_job();
  for (const auto write : {&Profile::write_trace, &Profile::write_report}) {
    std::ostringstream plain;
    std::ostringstream odd;
#ifdef __cpp_rtti  // The standard library finds a facet by dynamic_cast.
    odd.imbue(std::locale(std::locale::classic(), new GroupedDigits));
#endif
    odd << std::hex << std::showpos << std::scientific << std::setfill('*') << std::setw(1 << 20);
    (profile.*write)(plain);
    (profile.*write)(odd);
    EXPECT_NE(plain.str().find("physics"), std::string::npos);
    EXPECT_TRUE(plain.str() == odd.str());
  }
}

TEST(ProfileText, DurationsKeepThreeDigits) {
  EXPECT_EQ(duration_text(999), "999 ns");
  EXPECT_EQ(duration_text(1'500), "1.50 us");
  EXPECT_EQ(duration_text(999'600), "1.00 ms");
  EXPECT_EQ(duration_text(16'666'667), "16.7 ms");
  EXPECT_EQ(duration_text(3'600'000 * ms), "3600 s");
}

TEST(ProfileText, NamesCannotSteerATerminal) {
  EXPECT_EQ(printable("a\nb\x1b[2J"), "a\\nb\\u001b[2J");
  EXPECT_EQ(printable("\xE7\x89\xA9\xE7\x90"), "\xE7\x89\xA9\xEF\xBF\xBD\xEF\xBF\xBD");
}

}  // namespace profile_test
