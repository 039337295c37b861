/* One line an event, on stderr. Text from users stays text. Any thread may log. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_NOTE };

/* A command's lines start with "bobbin:" and leave out LOG_INFO. After this call they start with the time and the
 * level. If stderr is systemd's journal, either kind starts with a priority, and has no time. */
void log_as_server(void);

/* What starts a line, but for the time. Keep it for a signal handler, which cannot call log_line. */
const char *log_prefix(enum log_level level);

__attribute__((format(printf, 2, 3))) void log_line(enum log_level level, const char *format, ...);

#endif
