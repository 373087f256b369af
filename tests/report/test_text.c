/* Users' text in tables and figures. */
#include "report/text.h"
#include "support/test.h"

TEST(report_text, a_line_has_one_stand_in_for_each_character_that_cannot_show)
{
    char line[32];
    /* An escape, a line separator, a stray byte and a noncharacter. */
    CU_ASSERT(text_clean_line(line, sizeof line, "é\x1bx\u2028y\xe9z\uFFFE") == 9);
    CU_ASSERT_STRING_EQUAL(line, "é x y?z?");
    CU_ASSERT(text_clean_line(line, 4, "a\u2028é") == 2);
    CU_ASSERT_STRING_EQUAL(line, "a ");
}
