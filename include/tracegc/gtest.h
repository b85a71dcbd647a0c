/* Makes `tracegc check` name the GoogleTest test that leaked. Include it in any one source file of
 * the test program, or in all with -include. */
#if defined(__cplusplus) && !defined(TRACEGC_GTEST_H)
#define TRACEGC_GTEST_H

#include <gtest/gtest.h>

#include "listener.h"

namespace tracegc
{

class TestListener : public testing::EmptyTestEventListener
{
  public:
    static bool install()
    {
        static const bool installed =
            (testing::UnitTest::GetInstance()->listeners().Append(new TestListener), true);
        return installed;
    }

    void OnTestStart(const testing::TestInfo &test) override
    {
        tracegc_listener_mark((std::string(test.test_suite_name()) + "." + test.name()).c_str());
    }

    void OnTestEnd(const testing::TestInfo &) override
    {
        tracegc_listener_mark(nullptr);
    }
};

static const bool listening = TestListener::install();

} // namespace tracegc

#endif
