/* libFuzzer's way in. MOLT_FUZZ_TARGET names the target. */
#include "base/strings.h"
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const struct fuzz_target *target = fuzz_targets;
    while (target->name && !same_string(target->name, getenv("MOLT_FUZZ_TARGET")))
        target++;
    INSIST(target->name);
    target->run((struct slice){(const char *)bytes, length});
    return 0;
}
