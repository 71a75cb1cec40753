#include <fcntl.h>
#include <unistd.h>

#include "fs/rights.h"
#include "supervisor/state/directory.h"
#include "tests/support/harness.h"

TestSuite(admission, .init = sandbox_open, .fini = sandbox_close);

Test(admission, those_admitted_while_all_may_enter_still_may_afterwards)
{
    skip_unless_root();
    sandbox_share();
    cr_assert(state_make_app_directory("app", true) && state_admit("app", 1001, 1001));
    cr_assert(user_may(1003, AT_FDCWD, "app", X_OK));
    cr_assert(state_make_app_directory("app", false) && state_admit("app", 1002, 1002));
    cr_assert(state_admit("app", 1002, 1002));
    for (uid_t uid = 1001; uid <= 1003; uid++) {
        cr_expect_eq(user_may(uid, AT_FDCWD, "app", X_OK), uid != 1003, "user %u", uid);
        cr_expect_not(user_may(uid, AT_FDCWD, "app", R_OK));
    }
}
