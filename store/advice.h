/* The next step that every report of a damaged store ends with. */
#ifndef STORE_ADVICE_H
#define STORE_ADVICE_H

#define ADVICE_ON_DAMAGE "Stop the server and run `bobbin repair`, or `bobbin restore` a backup"

#define ADVICE_TO_REPLACE "Move this member's directory away, and make it anew with `bobbin cluster replace`"

#define ADVICE_ON_ABSENCE                                                                                              \
    "Check the path and that its disk is mounted, `bobbin restore` a backup, or make a new store with `bobbin init`"

#endif
