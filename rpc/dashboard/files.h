/* The files in page/, which are built into the program. */
#ifndef RPC_DASHBOARD_FILES_H
#define RPC_DASHBOARD_FILES_H

const char *page_file(const char *name); /* NULL if there is none. */

#endif
