#include "platform/windows/win32.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <string>
#include <thread>

#include "platform/test_fiber.hpp"
#include "platform/thread.hpp"
#include "platform/windows/processor_groups.hpp"

namespace win32_test {

using namespace platform_test;

TEST(Win32, AReleasedThreadIsNoLongerAFiber) {
  std::thread([] {
    TestFiber([](TestFiber&) { EXPECT_TRUE(IsThreadAFiber()); }).resume();
    EXPECT_FALSE(IsThreadAFiber());
  }).join();
}

TEST(Win32, AThreadThatTheUserConvertedStaysAFiber) {
  std::thread([] {
    ASSERT_NE(ConvertThreadToFiber(nullptr), nullptr);
    TestFiber fiber([](TestFiber&) {});
    fiber.resume();
    EXPECT_TRUE(fiber.finished);
    EXPECT_TRUE(ConvertFiberToThread());
  }).join();
}

TEST(Win32, ThreadsFillOneGroupAfterAnother) {
  const std::array<std::uint64_t, 3> groups{0b111, 0b1010, 0b1};
  std::string placed;
  for (unsigned index = 0; index < 9; ++index) placed += std::to_string(group_for_thread(groups, 1, index));
  EXPECT_EQ(placed, "120001120");
}

TEST(Win32, UsableCoresFollowAffinity) {
  DWORD_PTR original = 0;
  DWORD_PTR system = 0;
  ASSERT_TRUE(GetProcessAffinityMask(GetCurrentProcess(), &original, &system));
  ASSERT_TRUE(SetProcessAffinityMask(GetCurrentProcess(), std::bit_floor(original)));
  EXPECT_EQ(usable_cores(), 1U);
  EXPECT_TRUE(SetProcessAffinityMask(GetCurrentProcess(), original));
}

TEST(Win32, AThreadKeepsTheStartOfALongName) {
  const auto get_description = std::bit_cast<HRESULT(WINAPI*)(HANDLE, PWSTR*)>(
      GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "GetThreadDescription"));
  ASSERT_NE(get_description, nullptr);
  std::thread([&] {
    name_this_thread(std::string(100, 'w').c_str());
    PWSTR name = nullptr;
    ASSERT_TRUE(SUCCEEDED(get_description(GetCurrentThread(), &name)));
    EXPECT_EQ(name, std::wstring(63, L'w'));
    LocalFree(name);
  }).join();
}

}  // namespace win32_test
