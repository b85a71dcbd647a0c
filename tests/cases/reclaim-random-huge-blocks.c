/* Lost buffers of random bytes are so large that each has hundreds of chance matches with another.
 * Unasked, the first cycle would come at the fourth block or the fifth, whatever it then kept.
 * max-rss: 1100 */
#define WITHOUT_ZEROS 1
#include "random.h"

static slot current;

int main(void)
{
    for (int i = 0; i < 7; i++) {
        current = random_block(256 * MB);
        collect();
    }
}
