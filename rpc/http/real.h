/* Real numbers as Java writes them: with the fewest digits that give the same number, and 0 for what is not finite. */
#ifndef RPC_HTTP_REAL_H
#define RPC_HTTP_REAL_H

enum { REAL_TEXT_MAX = 32 };

void float_text(float number, char text[REAL_TEXT_MAX]);
void double_text(double number, char text[REAL_TEXT_MAX]);

#endif
