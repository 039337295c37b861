/* The next step that every report of a damaged store ends with. */
#ifndef STORE_ADVICE_H
#define STORE_ADVICE_H

#define ADVICE_ON_DAMAGE "Keep the damaged files, and restore the data directory from a copy"

#endif
